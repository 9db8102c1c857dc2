package metrics

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

var (
	operations   = describe("operations", "Stored operations and volume migrations.", LabelNamespace, "kind", "action", "phase")
	operationAge = describe(
		"operation_age_seconds",
		"The age of an unfinished operation or volume migration.",
		LabelNamespace,
		"kind",
		"action",
		"name",
	)
	operationStalled = describe(
		"operation_stalled",
		"1 if an unfinished operation or volume migration needs a person, or has waited too long.",
		LabelNamespace,
		"kind",
		"action",
		"name",
	)
	lastFailure = describe(
		"operation_last_failure_timestamp_seconds",
		"When the latest stored operation or volume migration of its sort failed.",
		LabelNamespace,
		"kind",
		"action",
	)
	overrideExpiry = describe(
		"override_expiry_timestamp_seconds",
		"When a valid override of the safety budget ends, on a worker or an unfinished operation.",
		LabelNamespace,
		"kind",
		"name",
	)
)

// work is what operations and volume migrations have in common.
type work struct {
	status.Object

	kind, action, phase string
	final               bool
	completedAt         *metav1.Time
}

func (s scrape) operations(ctx context.Context) error {
	ops, opsErr := kinds.List(ctx, s.cache, client.UnsafeDisableDeepCopy)
	var migrations v1alpha1.VolumeMigrationList
	err := errors.Join(opsErr, s.list(ctx, &migrations))
	var all []work
	for _, op := range ops {
		kind, phase := kinds.Of(op).Name, op.Ops().Phase
		all = append(all, work{op, kind, op.Action(), string(phase), phase.Final(), op.Ops().CompletedAt})
		if !phase.Final() {
			s.override(kind, op)
		}
	}
	for i := range migrations.Items {
		m := &migrations.Items[i]
		all = append(all, work{m, "VolumeMigration", "move", string(m.Status.Phase), m.Status.Phase.Final(), m.Status.CompletedAt})
	}
	s.tally(all)
	return err
}

// tally gives only unfinished work series of its own, so that history costs none.
func (s scrape) tally(all []work) {
	type group struct{ namespace, kind, action, phase string }
	counts, failures := map[group]float64{}, map[group]time.Time{}
	for _, w := range all {
		g := group{w.GetNamespace(), w.kind, w.action, cmp.Or(w.phase, string(v1alpha1.OpsPending))}
		counts[g]++
		switch {
		case !w.final:
			stalled := meta.IsStatusConditionTrue(w.Standard().Conditions, v1alpha1.ConditionStalled)
			s.gauge(operationAge, s.since(w.GetCreationTimestamp().Time), g.namespace, g.kind, g.action, w.GetName())
			s.gauge(operationStalled, flag(stalled), g.namespace, g.kind, g.action, w.GetName())
		case w.phase == string(v1alpha1.OpsFailed) && w.completedAt != nil && w.completedAt.After(failures[g]):
			failures[g] = w.completedAt.Time
		}
	}
	for g, count := range counts {
		s.gauge(operations, count, g.namespace, g.kind, g.action, g.phase)
	}
	for g, at := range failures {
		s.gauge(lastFailure, float64(at.Unix()), g.namespace, g.kind, g.action)
	}
}

func (s scrape) workers(ctx context.Context) error {
	var workers corev1.NodeList
	err := s.list(ctx, &workers)
	for i := range workers.Items {
		s.override("Node", &workers.Items[i])
	}
	return err
}

// override also shows one that has not been used yet, since the next drain would use it.
func (s scrape) override(kind string, obj client.Object) {
	if override, _ := disruption.OverrideIn(obj.GetAnnotations(), s.now); override != nil {
		s.gauge(overrideExpiry, float64(override.Until.Unix()), obj.GetNamespace(), kind, obj.GetName())
	}
}
