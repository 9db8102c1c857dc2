package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	// activationTimeoutRetries is how many retry intervals a request gets to show an effect before it
	// is repeated. The backend does not guard against two activations at once.
	activationTimeoutRetries = 6
	// activationTries is the number of failed requests after which a person should look.
	activationTries = 3
)

// activate asks for the first activation once nothing stands in its way. Later ones, after an
// outage, are the backend's own business.
func (s *clusterScope) activate(ctx context.Context, state *storage.State) error {
	if err := s.awaitActivation(state); err != nil {
		return err
	}
	inventory, err := topology.ReadNodeInventory(ctx, s.Client, s.cluster.Namespace)
	if err != nil {
		return err
	}
	if err := s.checkActivation(inventory, state); err != nil {
		return err
	}
	if wait := s.Timing.MinUptime - shortestUptime(state); wait > 0 {
		// A growing uptime triggers no reconcile, and the cached one may be old.
		wait -= time.Since(state.ReadAt)
		if wait > 0 {
			s.writer.RequeueAfter(wait)
			return status.Waiting(v1alpha1.ReasonActivating, "letting the nodes connect to each other before the activation")
		}
		s.writer.RequeueAfter(s.Timing.Retry)
	}

	// Check again without the caches, since a worker that is left out now can only join by expansion.
	if inventory, err = topology.ReadNodeInventory(ctx, s.Live, s.cluster.Namespace); err != nil {
		return err
	}
	if state, err = s.Observer.Read(ctx, s.cluster, observer.Nodes); err != nil {
		return status.Unreadable(err)
	}
	if state.ClusterUnreadable || state.Cluster.Status != storage.ClusterUnready {
		return activating(s.cluster.Status.Activation)
	}
	if err := s.checkActivation(inventory, state); err != nil {
		return err
	}
	return s.requestActivation(ctx)
}

func (s *clusterScope) requestActivation(ctx context.Context) error {
	attempts := ptr.Deref(s.cluster.Status.Activation, v1alpha1.ActivationRequest{}).Attempts
	s.cluster.Status.Activation = &v1alpha1.ActivationRequest{RequestedAt: operation.Now(), Attempts: attempts + 1}
	log.FromContext(ctx).Info("Activating the cluster", "reason", "all nodes are added and healthy", "attempt", attempts+1)
	outcome, err := operation.RecordThenSend(ctx, "activation request", s.writer.Save, func(ctx context.Context) error {
		return s.backend.ActivateCluster(ctx, s.cluster.Status.UUID)
	})
	if err != nil {
		return err
	}
	if outcome != nil {
		return status.BackendError("activating the cluster", outcome)
	}
	s.Observer.Await(s.cluster, s.observerKey(), observer.Nodes, time.Now())
	return activating(s.cluster.Status.Activation)
}

// awaitActivation returns an error while an activation runs, or may be about to.
func (s *clusterScope) awaitActivation(state *storage.State) error {
	request := s.cluster.Status.Activation
	if request == nil {
		if state.Cluster.Status == storage.ClusterInActivation {
			return activating(nil)
		}
		return nil
	}
	timeout := min(time.Duration(request.Attempts)*activationTimeoutRetries*s.Timing.Retry, s.Timing.Stall)
	if state.Cluster.Status == storage.ClusterUnready && time.Since(request.RequestedAt.Time) >= timeout {
		return nil
	}
	s.Observer.Await(s.cluster, s.observerKey(), observer.Nodes, request.RequestedAt.Time)
	return activating(request)
}

func activating(request *v1alpha1.ActivationRequest) error {
	if request != nil && request.Attempts > activationTries {
		return status.Stalled(v1alpha1.ReasonActivating, "the backend keeps dropping the activation without a reason; "+
			"check that the nodes reach each other over the data network, and read the control plane's log").Retried()
	}
	return status.Waiting(v1alpha1.ReasonActivating, "the backend is activating the cluster").Retried()
}

// checkActivation returns an error that names what keeps the cluster from being activated.
func (s *clusterScope) checkActivation(inventory topology.NodeInventory, state *storage.State) error {
	deadEnd, blockers := standbyDeadEnd(state), activationBlockers(pendingWorkers(inventory, s.cluster.Name), state)
	if deadEnd == "" && len(blockers) == 0 {
		return nil
	}
	// While a request is recorded, the node controller adds no worker.
	s.cluster.Status.Activation = nil
	if deadEnd != "" {
		return status.Stalled(v1alpha1.ReasonActivating, "%s", deadEnd)
	}
	return status.Waiting(v1alpha1.ReasonAwaitingNodes, "the cluster cannot be activated yet: %s", prose.Join(blockers, "; "))
}

// pendingWorkers names the workers that have a node still to be added.
func pendingWorkers(inventory topology.NodeInventory, cluster string) []string {
	workers := sets.New[string]()
	for _, node := range inventory.InCluster(cluster) {
		if node.Status.UUID == "" {
			workers.Insert(node.Spec.WorkerNode)
		}
	}
	for _, set := range inventory.Sets {
		if set.Spec.ClusterName == cluster && set.DeletionTimestamp == nil {
			for _, slot := range topology.Vacant(set, inventory.Nodes) {
				workers.Insert(slot.Worker)
			}
		}
	}
	return sets.List(workers)
}

// activationBlockers names everything that would make the first activation fail, or shut a worker
// out: after it, nodes can only join by expansion.
func activationBlockers(pendingWorkers []string, state *storage.State) []string {
	var blockers []string
	if len(pendingWorkers) > 0 {
		blockers = append(blockers, "these workers are still to be added: "+prose.Join(pendingWorkers, ", "))
	}
	blockers = append(blockers, notOnline(state)...)
	members, devices, hosts := state.Members(), 0, sets.New[string]()
	for _, node := range members {
		devices += node.OnlineDevices
		hosts.Insert(node.Host)
		if node.Status == storage.NodeOnline && !node.Healthy {
			blockers = append(blockers, fmt.Sprintf("node %s has not passed its health check", node))
		}
	}
	if len(blockers) > 0 {
		return blockers
	}
	cluster := state.Cluster
	need, needHosts := cluster.Data+cluster.Parity+1, max(cluster.Parity, 1)+1
	if len(members) < need || devices < need || hosts.Len() < needHosts {
		blockers = append(blockers, fmt.Sprintf(
			"a %d+%d cluster needs %d nodes and as many devices on at least %d workers, "+
				"but has %d nodes and %d devices on %d; list more workers in a StorageNodeSet",
			cluster.Data,
			cluster.Parity,
			need,
			needHosts,
			len(members),
			devices,
			hosts.Len(),
		))
	}
	spread := topology.Spread(members)
	uneven := len(spread) < 2 || spread.Skew() > 0
	if cluster.FailureDomains && uneven {
		blockers = append(blockers, fmt.Sprintf(
			"it needs two or more failure domains with equal numbers of workers, but has %s; add workers to even them out",
			describeDomains(spread)))
	}
	return blockers
}

func describeDomains(spread topology.Domains) string {
	if len(spread) == 0 {
		return "none"
	}
	var counts []string
	for _, domain := range slices.Sorted(maps.Keys(spread)) {
		counts = append(counts, fmt.Sprintf("%d in domain %d", spread[domain].Len(), domain))
	}
	return prose.Join(counts, ", ")
}

func shortestUptime(state *storage.State) time.Duration {
	return slices.MinFunc(state.Members(), func(a, b storage.Node) int { return int(a.Uptime - b.Uptime) }).Uptime
}
