package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// protect gives every worker that is not open a closed budget, and reports what that cannot hold.
func (p *pass) protect(ctx context.Context) error {
	guarded, err := disruption.ReadProtection(ctx, p.Client, p.cluster.Namespace)
	if err != nil {
		return err
	}
	wanted := map[string]*policyv1.PodDisruptionBudget{}
	var troubles []error
	for _, worker := range p.workers {
		if !disruption.Evictable(worker, p.cluster, p.state) {
			shared := guarded.PortsShared(worker)
			budget := manifest.WorkerPDB(p.cluster, worker.Name, worker.RPCPorts, shared)
			if wanted[budget.Name] = budget; shared {
				troubles = append(troubles, p.labelPods(ctx, guarded.On(worker.Name), worker.Name))
			}
		}
	}
	failed := errors.Join(append(troubles, p.retireInherited(ctx, guarded), p.applyBudgets(ctx, guarded.Budgets, wanted))...)
	p.markProtection(guarded, failed)
	return errors.Join(failed, p.save(ctx))
}

// applyBudgets takes away before it adds, so that no pod is ever under two of Ballast's budgets.
func (p *pass) applyBudgets(
	ctx context.Context,
	existing []policyv1.PodDisruptionBudget,
	wanted map[string]*policyv1.PodDisruptionBudget,
) error {
	var grow []*policyv1.PodDisruptionBudget
	for i := range existing {
		budget := &existing[i]
		want := wanted[budget.Name]
		delete(wanted, budget.Name)
		var err error
		switch {
		case want == nil && metav1.IsControlledBy(budget, p.cluster) && p.knowsOpen(budget):
			err = p.Client.Delete(ctx, budget)
		case want == nil || equality.Semantic.DeepEqual(budget.Spec, want.Spec) && metav1.IsControlledBy(budget, p.cluster):
		default:
			shrinks := size(want) < size(budget)
			budget.Spec, budget.Labels, budget.OwnerReferences = want.Spec, want.Labels, want.OwnerReferences
			if shrinks {
				err = p.Client.Update(ctx, budget)
			} else {
				grow = append(grow, budget)
			}
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("changing disruption budget %s: %w", budget.Name, err)
		}
	}
	var errs []error
	for _, budget := range grow {
		errs = append(errs, p.Client.Update(ctx, budget))
	}
	for _, budget := range wanted {
		errs = append(errs, client.IgnoreAlreadyExists(p.Client.Create(ctx, budget)))
	}
	return errors.Join(errs...)
}

// knowsOpen keeps a failed reading from passing for a worker without storage.
func (p *pass) knowsOpen(budget *policyv1.PodDisruptionBudget) bool {
	return p.state != nil ||
		slices.ContainsFunc(p.workers, func(w topology.Worker) bool { return manifest.WorkerKey(w.Name) == budget.Labels[manifest.LabelWorker] })
}

func size(budget *policyv1.PodDisruptionBudget) (values int) {
	if selector := budget.Spec.Selector; selector != nil {
		for _, requirement := range selector.MatchExpressions {
			values += len(requirement.Values)
		}
	}
	return values
}

func (p *pass) labelPods(ctx context.Context, pods []*corev1.Pod, worker string) error {
	for _, pod := range pods {
		if pod.Labels[manifest.LabelWorker] == "" {
			changed := pod.DeepCopy()
			changed.Labels[manifest.LabelWorker] = manifest.WorkerKey(worker)
			if err := p.Client.Patch(ctx, changed, client.MergeFrom(pod)); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("labelling pod %s: %w", pod.Name, err)
			}
		}
	}
	return nil
}

// closed reports whether the worker's budget stands, by the API server's own word.
func (p *pass) closed(ctx context.Context, worker string) (bool, error) {
	key := client.ObjectKeyFromObject(manifest.WorkerPDB(p.cluster, worker, nil, false))
	err := p.Live.Get(ctx, key, &policyv1.PodDisruptionBudget{})
	return err == nil, client.IgnoreNotFound(err)
}

func (p *pass) markProtection(guarded disruption.Protection, failed error) {
	var conflicts, gaps []string
	if failed != nil && !apierrors.IsConflict(failed) {
		gaps = append(gaps, fmt.Sprintf("the workers' disruption budgets cannot be written: %v", failed))
	}
	for _, worker := range p.workers {
		conflicts = append(conflicts, guarded.Conflicts(worker.Name)...)
		if !disruption.Evictable(worker, p.cluster, p.state) {
			gaps = append(gaps, guarded.Gaps(worker.Name)...)
		}
	}
	reason := v1alpha1.ReasonProtected
	switch {
	case len(conflicts) > 0:
		reason = v1alpha1.ReasonConflictingBudget
	case len(gaps) > 0:
		reason = v1alpha1.ReasonUnprotected
	}
	status.SetCondition(
		p.cluster,
		v1alpha1.ConditionWorkersProtected,
		reason == v1alpha1.ReasonProtected,
		reason,
		strings.Join(slices.Concat(conflicts, gaps), "; "),
	)
}
