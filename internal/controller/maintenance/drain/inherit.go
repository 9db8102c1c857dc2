package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// What simplyblock's operator leaves of its own drain gate.
const (
	inheritedManagerLabel = "simplyblock.io/managed-by"
	inheritedManager      = "drain-coordinator"
	inheritedPodLabel     = "simplyblock.io/drain-node"
	inheritedSelfBudget   = "simplyblock-operator-self"
)

// inheritDrains continues the drains that simplyblock's operator left in the sets' status, whose
// nodes nobody else would start again. It reports false if it needs a reading first.
func (p *pass) inheritDrains(ctx context.Context) (bool, error) {
	if meta.FindStatusCondition(p.cluster.Status.Conditions, v1alpha1.ConditionWorkersProtected) != nil {
		return true, nil // Ballast has been here, so the entries are its own.
	}
	var sets v1alpha1.StorageNodeSetList
	if err := p.Client.List(ctx, &sets, client.InNamespace(p.cluster.Namespace)); err != nil {
		return false, fmt.Errorf("listing StorageNodeSets: %w", err)
	}
	for _, set := range sets.Items {
		for _, left := range set.Status.DrainCoordination {
			i := slices.IndexFunc(p.workers, func(w topology.Worker) bool { return w.Name == left.Hostname })
			switch {
			case set.Spec.ClusterName != p.cluster.Name || left.Phase == v1alpha1.DrainDetected || left.Phase == "complete":
			case p.state == nil:
				return false, nil
			case i >= 0 && disruption.DrainOf(p.cluster, left.Hostname) == nil:
				p.cluster.Status.Drains = append(p.cluster.Status.Drains, inheritedDrain(left, p.workers[i], p.state))
				p.events = append(p.events, workerEvent{status.Event{
					Reason: v1alpha1.EventTakenOver, Message: "continuing the drain of " + left.Hostname + " that simplyblock's operator began",
				}, p.workers[i].Node})
			}
		}
	}
	return true, nil
}

// inheritedDrain leaves a worker released only if its storage is down. Otherwise the drain goes
// through the safety budget like any other.
func inheritedDrain(left v1alpha1.DrainCoordination, worker topology.Worker, state *storage.State) v1alpha1.WorkerDrain {
	drain := v1alpha1.WorkerDrain{Worker: worker.Name, Phase: v1alpha1.DrainShutdownCalled, StartedAt: left.StartedAt}
	drain.Step, drain.StepStartedAt = stepReleased, new(operation.Now())
	for _, id := range worker.Nodes {
		node, _ := state.Node(id)
		if !node.Serving() || id == left.ActiveNodeUUID {
			drain.Disrupted = append(drain.Disrupted, id)
		}
		if node.Serving() || node.InTransition() {
			drain.Step = stepStopping
		}
	}
	if left.Phase == v1alpha1.DrainRestartCalled {
		drain.Step, drain.Phase = stepStarting, left.Phase
	}
	if drain.Step != stepReleased && left.ActiveNodeUUID != "" {
		drain.Call, drain.CallNode = operation.InheritedCall(drain.StepStartedAt.Time), left.ActiveNodeUUID
	}
	return drain
}

// retireInherited deletes that operator's disruption budgets, which would block drains for good.
// Each goes only when Ballast's own hold its pods, so that none is unprotected for a moment.
func (p *pass) retireInherited(ctx context.Context, guarded disruption.Protection) error {
	var pods corev1.PodList
	if err := p.Client.List(ctx, &pods, client.InNamespace(p.cluster.Namespace), client.HasLabels{inheritedPodLabel}); err != nil {
		return fmt.Errorf("listing the pods that simplyblock's operator labelled: %w", err)
	}
	var errs []error
	var standing []policyv1.PodDisruptionBudget
	for _, budget := range guarded.Budgets {
		switch {
		case budget.Labels[inheritedManagerLabel] != inheritedManager && budget.Name != inheritedSelfBudget:
		case slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return disruption.Selects(budget, &pod) && p.exposed(&pod, guarded) }):
			standing = append(standing, budget)
		default:
			errs = append(errs, client.IgnoreNotFound(p.Client.Delete(ctx, &budget)))
		}
	}
	for _, pod := range pods.Items {
		if !slices.ContainsFunc(standing, func(budget policyv1.PodDisruptionBudget) bool { return disruption.Selects(budget, &pod) }) {
			patch := client.MergeFrom(pod.DeepCopy())
			delete(pod.Labels, inheritedPodLabel)
			errs = append(errs, client.IgnoreNotFound(p.Client.Patch(ctx, &pod, patch)))
		}
	}
	return errors.Join(errs...)
}

// exposed reports whether a pod must be held, and no budget of Ballast's does so yet.
func (p *pass) exposed(pod *corev1.Pod, guarded disruption.Protection) bool {
	return manifest.Guarded(pod) &&
		!slices.ContainsFunc(p.workers, func(w topology.Worker) bool {
			return w.Name == disruption.WorkerOf(pod) && disruption.Evictable(w, p.cluster, p.state)
		}) &&
		!slices.ContainsFunc(guarded.Budgets, func(b policyv1.PodDisruptionBudget) bool {
			return b.Labels[manifest.LabelWorker] != "" && disruption.Selects(b, pod)
		})
}
