package insync

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// verdict is the condition without its times.
type verdict struct {
	status          corev1.ConditionStatus
	reason, message string
}

var (
	inSync     = verdict{corev1.ConditionTrue, v1alpha1.ReasonInSync, "the worker's storage nodes serve and are in sync"}
	unreadable = verdict{corev1.ConditionUnknown, v1alpha1.ReasonBackendUnavailable, "the backend cannot be read"}
	unmanaged  = verdict{corev1.ConditionUnknown, v1alpha1.ReasonUnmanaged, "the worker's StorageCluster has been deleted; apply it again"}
)

// judge gives the verdict on a worker's share of one cluster. charges are the ledger's, brought up to the state.
func judge(worker topology.Worker, cluster *v1alpha1.StorageCluster, state *storage.State, charges []v1alpha1.Charge) verdict {
	no := func(reason, format string, args ...any) verdict {
		return verdict{corev1.ConditionFalse, reason, fmt.Sprintf(format, args...)}
	}
	// A drain that only waits leaves the storage as it is.
	if drain := disruption.DrainOf(cluster, worker.Name); drain != nil && drain.Phase != v1alpha1.DrainDetected &&
		drain.Phase != v1alpha1.DrainRestartCalled {
		return no(v1alpha1.ReasonDraining, "a drain is stopping the worker's storage, or has stopped it")
	}
	if state == nil {
		return unreadable
	}
	granted := ledger.Granted(cluster.Status.Budget, "")
	for _, id := range worker.Nodes {
		switch node, _ := state.Node(id); {
		case !node.Serving():
			return no(v1alpha1.ReasonNotServing, "%s is %s and not serving", node, node.Status)
		case worker.Node == nil || !topology.WorkerReady(worker.Node):
			return no(v1alpha1.ReasonNotServing, "the worker is not Ready")
		case slices.Contains(granted, id):
			return no(v1alpha1.ReasonDraining, "%s is about to be stopped or removed", node)
		case node.MustRelocate():
			return no(v1alpha1.ReasonResyncing, "%s is without the disks of its journal", node)
		case safety.PhantomRemedy(node) != "":
			return no(v1alpha1.ReasonResyncing, "%s", safety.PhantomRemedy(node))
		case slices.ContainsFunc(node.Devices, storage.Device.Lost):
			return no(v1alpha1.ReasonResyncing, "%s has a device out of service", node)
		case slices.ContainsFunc(charges, func(c v1alpha1.Charge) bool { return c.Node == id }):
			if why := safety.NotInSyncReason(node, state); why != "" {
				return no(v1alpha1.ReasonResyncing, "%s is not yet back in sync: %s", node, why)
			}
			return no(v1alpha1.ReasonResyncing, "%s is not yet back in sync", node)
		}
	}
	return inSync
}
