package operation_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

// fixture holds a cluster, one of its nodes, and operations on that node.
type fixture struct {
	env deps.Env
	// ran lists the steps that were run.
	ran []string
}

func newFixture(t *testing.T, ops ...*v1alpha1.StorageNodeOps) *fixture {
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	cluster := &v1alpha1.StorageCluster{ObjectMeta: named("cluster"), Status: v1alpha1.StorageClusterStatus{UUID: "uuid"}}
	objects := []client.Object{cluster, &v1alpha1.StorageNode{ObjectMeta: named("node")}}
	for _, op := range ops {
		objects = append(objects, op)
	}
	builder := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).WithStatusSubresource(objects...)
	require.NoError(t, kinds.Index(t.Context(), indexer{builder}))
	c := builder.Build()
	return &fixture{env: deps.Env{
		Client: c, Live: c, Events: status.Events{Recorder: &events.FakeRecorder{}}, Observer: observer.New(t.Context(), nil, nil, time.Hour),
		Timing: deps.Timing{Retry: time.Minute, Call: time.Minute, Stall: time.Hour},
	}}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "storage", Name: name, UID: types.UID(name), CreationTimestamp: metav1.Now()}
}

// restart returns a restart that runs, at the given step.
func restart(name, step string) *v1alpha1.StorageNodeOps {
	op := &v1alpha1.StorageNodeOps{ObjectMeta: named(name), Spec: v1alpha1.StorageNodeOpsSpec{Action: v1alpha1.ActionRestart}}
	op.Status.OpsStatus = v1alpha1.OpsStatus{
		Phase: v1alpha1.OpsRunning, ClusterName: "cluster", ClusterUUID: "uuid", CreationRevision: "1",
		Progress: v1alpha1.Progress{Step: step, StepStartedAt: new(operation.Now()), Disrupted: []string{"a"}},
	}
	return op
}

type work = func(context.Context, *operation.Runner, *v1alpha1.StorageNodeOps) error

// reconcile returns the operation "op" as it is stored afterwards.
func (f *fixture) reconcile(t *testing.T, do work) (*v1alpha1.StorageNodeOps, error) {
	_, err := operation.Reconcile(t.Context(), f.env, client.ObjectKey{Namespace: "storage", Name: "op"}, do)
	return get(t, f, "op", &v1alpha1.StorageNodeOps{}), err
}

func get[T client.Object](t *testing.T, f *fixture, name string, obj T) T {
	require.NoError(t, client.IgnoreNotFound(f.env.Client.Get(t.Context(), client.ObjectKey{Namespace: "storage", Name: name}, obj)))
	return obj
}

// steps is the work of a restart whose steps return the given outcomes, and otherwise are done.
func (f *fixture) steps(outcomes map[string]error, committed bool) work {
	return func(ctx context.Context, r *operation.Runner, _ *v1alpha1.StorageNodeOps) error {
		steps := operation.Steps{}
		for _, name := range []string{kinds.Stopping, kinds.Starting, kinds.StartingAgain} {
			steps[name] = func(context.Context) error {
				f.ran = append(f.ran, name)
				return outcomes[name]
			}
		}
		if err := r.LoadCluster(ctx); err != nil {
			return err
		}
		return r.Run(ctx, operation.Action{
			Steps: steps, Succeeded: operation.Says("done"), Committed: func() bool { return committed },
			Check: func(context.Context) error { return outcomes["Check"] },
		})
	}
}

func TestRunResumesUndoesAndEnds(t *testing.T) {
	type op = *v1alpha1.StorageNodeOps
	type outcomes = map[string]error
	ago := func(d time.Duration) metav1.MicroTime { return metav1.NewMicroTime(time.Now().Add(-d)) }
	late := func(op op) {
		op.CreationTimestamp, op.Spec.ActiveDeadlineSeconds = metav1.NewTime(ago(time.Minute).Time), new(int64(5))
	}
	const running, succeeded, failed = v1alpha1.OpsRunning, v1alpha1.OpsSucceeded, v1alpha1.OpsFailed
	for name, tc := range map[string]struct {
		step      string
		edit      func(op)
		outcomes  outcomes
		committed bool

		ran, stored, says string
		phase             v1alpha1.OpsPhase
		stalled, errs     bool
	}{
		"all steps run in order":   {ran: "Stopping Starting", phase: succeeded, says: "done"},
		"a stored step is resumed": {step: "Starting", ran: "Starting", phase: succeeded},
		"a wait is stored with its step": {
			outcomes: outcomes{"Starting": status.Blocked("waiting", "a blocker")},
			ran:      "Stopping Starting", phase: running, stored: "Starting", says: "waiting: a blocker",
		},
		"a long wait stalls": {
			step: "Starting", edit: func(op op) { op.Status.StepStartedAt = new(ago(2 * time.Hour)) },
			outcomes: outcomes{"Starting": status.Progressing("soon")},
			ran:      "Starting", phase: running, stored: "Starting", stalled: true,
		},
		"an unexpected error stores no progress": {
			step: "Stopping", outcomes: outcomes{"Starting": errors.New("broken")},
			ran: "Stopping Starting", phase: running, stored: "Stopping", says: "broken", errs: true,
		},
		"a failure is undone": {
			outcomes: outcomes{"Starting": status.Failed("never")},
			ran:      "Stopping Starting StartingAgain", phase: failed, says: "never", stalled: true,
		},
		"a failed undo adds its cause": {
			outcomes: outcomes{"Stopping": status.Failed("never"), "StartingAgain": status.Failed("nor that")},
			ran:      "Stopping StartingAgain", phase: failed, says: "never; nor that", stalled: true,
		},
		"a deadline undoes": {
			step: "Starting", edit: late, ran: "StartingAgain", phase: failed, says: "activeDeadlineSeconds", stalled: true,
		},
		"unless it is too late": {step: "Starting", edit: late, committed: true, ran: "Starting", phase: succeeded},
		"a failed check undoes, and runs no step": {
			step: "Starting", outcomes: outcomes{"Check": status.Failed("yield")},
			ran: "StartingAgain", phase: failed, says: "yield", stalled: true,
		},
		"no check fails a committed action": {
			step: "Starting", outcomes: outcomes{"Check": status.Failed("yield")}, committed: true, ran: "Starting", phase: succeeded,
		},
		"a replaced cluster undoes": {
			step: "Starting", edit: func(op op) { op.Status.ClusterUUID = "former" },
			ran: "StartingAgain", phase: failed, says: "was deleted", stalled: true,
		},
		"an undo waits for a call in flight": {
			step: "Stopping", edit: func(op op) { late(op); op.Status.Call = operation.InheritedCall(time.Now()) },
			phase: running, stored: "Settling", says: "restoring service before ending",
		},
		"an undo gives up in the end": {
			step: "StartingAgain", edit: func(op op) { op.Status.Cancellation = &v1alpha1.Cancellation{Cause: "x", Since: ago(2 * time.Hour)} },
			outcomes: outcomes{"StartingAgain": status.Progressing("soon")},
			ran:      "StartingAgain", phase: failed, says: "could not be restored", stalled: true,
		},
		"an unknown step runs nothing": {step: "Upgrading", phase: failed, says: `"Upgrading" is unknown`, stalled: true},
		"nor its undo":                 {step: "Upgrading", edit: late, phase: failed, says: "nodes a may have been left stopped", stalled: true},
		"an unknown action runs nothing": {
			edit: func(op op) { op.Spec.Action = "upgrade" }, phase: failed, says: `spec.action: "upgrade" is unknown`, stalled: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			op := restart("op", tc.step)
			if tc.edit != nil {
				tc.edit(op)
			}
			f := newFixture(t, op)
			op, err := f.reconcile(t, f.steps(tc.outcomes, tc.committed))
			assert.Equal(t, tc.errs, err != nil)
			assert.Equal(t, tc.ran, strings.Join(f.ran, " "))
			assert.Equal(t, tc.phase, op.Status.Phase)
			assert.Equal(t, tc.stored, op.Status.Step)
			assert.Contains(t, status.Ready(op).Message, tc.says)
			assert.Equal(t, tc.stalled, meta.IsStatusConditionTrue(op.Status.Conditions, v1alpha1.ConditionStalled))
		})
	}
}

func TestACallIsRecordedBeforeItIsSentAndNotRepeatedAtOnce(t *testing.T) {
	f := newFixture(t, restart("op", kinds.Stopping))
	var sent int
	send := func(ctx context.Context, r *operation.Runner, op *v1alpha1.StorageNodeOps) error {
		if f.env.Timing.UntilDue(op.Status.Call) > 0 {
			return status.Progressing("in flight")
		}
		require.NoError(t, operation.Send(ctx, deps.Timing{Call: time.Minute}, "request", &op.Status.Call, r.Save, func(context.Context) error {
			sent++
			assert.NotNil(t, get(t, f, "op", &v1alpha1.StorageNodeOps{}).Status.Call)
			return errors.New("no answer")
		}))
		return status.Progressing("sent")
	}
	for range 2 {
		op, err := f.reconcile(t, send)
		require.NoError(t, err)
		assert.True(t, f.env.Timing.InFlight(op.Status.Call), "a call without an answer may still take effect")
	}
	assert.Equal(t, 1, sent)
}

func TestNothingIsSentIfTheRecordCannotBeSaved(t *testing.T) {
	var call *v1alpha1.Call
	lost := errors.New("lost the lock")
	err := operation.Send(
		t.Context(),
		deps.Timing{Call: time.Minute},
		"request",
		&call,
		func(context.Context) error { return lost },
		func(context.Context) error {
			t.Error("the request was sent")
			return nil
		},
	)
	assert.ErrorIs(t, err, lost)
}

func TestTheLockGoesToOperationsInTheirOrder(t *testing.T) {
	rival := func(phase v1alpha1.OpsPhase, age time.Duration) *v1alpha1.StorageNodeOps {
		op := restart("rival", "")
		op.Status.Phase, op.CreationTimestamp = phase, metav1.NewTime(time.Now().Add(-age))
		return op
	}
	for name, tc := range map[string]struct {
		rival  *v1alpha1.StorageNodeOps
		holder string
	}{
		"an older one waits":  {rival(v1alpha1.OpsPending, time.Minute), ""},
		"a younger one waits": {rival(v1alpha1.OpsPending, -time.Minute), "op"},
		"a younger one runs":  {rival(v1alpha1.OpsRunning, -time.Minute), ""},
		"an older one ended":  {rival(v1alpha1.OpsFailed, time.Minute), "op"},
	} {
		t.Run(name, func(t *testing.T) {
			op := restart("op", "")
			op.Status.OpsStatus = v1alpha1.OpsStatus{}
			f := newFixture(t, op, tc.rival)
			holder := func() string { return get(t, f, "node", &v1alpha1.StorageNode{}).Status.ActiveOpsRef }

			op, err := f.reconcile(t, func(ctx context.Context, r *operation.Runner, _ *v1alpha1.StorageNodeOps) error {
				r.Target = get(t, f, "node", &v1alpha1.StorageNode{})
				if err := r.Lock(ctx, func(kinds.Operation) bool { return true }); err != nil {
					return err
				}
				return status.Failed("over")
			})
			require.NoError(t, err)
			require.Equal(t, tc.holder, holder())
			if tc.holder == "" {
				assert.Contains(t, op.Status.Message, "StorageNodeOps/rival (restart) comes first")
				return
			}
			assert.NotEmpty(t, op.Finalizers)

			op, err = f.reconcile(t, nil)
			require.NoError(t, err)
			assert.Empty(t, holder(), "a finished operation frees its lock")
			assert.Empty(t, op.Finalizers)
		})
	}
}

// indexer gives a fake client the indexes of the operator's cache.
type indexer struct{ *fake.ClientBuilder }

func (i indexer) IndexField(_ context.Context, obj client.Object, field string, extract client.IndexerFunc) error {
	i.WithIndex(obj, field, extract)
	return nil
}
