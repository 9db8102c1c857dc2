package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	// activationPatience is how many retry intervals a request gets to show, since the backend does
	// not guard against two activations at once.
	activationPatience = 6
	// activationTries is the number of failed requests after which a person should look.
	activationTries = 3
)

// activate asks for the first activation once nothing stands in its way. Later ones, after an
// outage, are the backend's own business.
func (p *pass) activate(ctx context.Context, state *storage.State) error {
	if hold := p.awaitActivation(state); hold != nil {
		return hold
	}
	roster, err := topology.ReadNodeInventory(ctx, p.Client, p.cluster.Namespace)
	if err != nil {
		return err
	}
	if hold := p.checkActivation(roster, state); hold != nil {
		return hold
	}
	if wait := p.Timing.MinUptime - youngest(state); wait > 0 {
		// Uptimes wake nobody, and the last reading's may be old.
		wait -= time.Since(state.ReadAt)
		if p.again = wait; wait > 0 {
			return status.Waiting(v1alpha1.ReasonActivating, "letting the nodes connect to each other before the activation")
		}
		p.again = p.Timing.Retry
	}

	if roster, err = topology.ReadNodeInventory(ctx, p.Live, p.cluster.Namespace); err != nil {
		return err
	}
	if state, err = p.Observer.Read(ctx, p.cluster, observer.Nodes); err != nil {
		return status.Unreadable(err)
	}
	if state.ClusterUnreadable || state.Cluster.Status != storage.ClusterUnready {
		return activating(p.cluster.Status.Activation)
	}
	if hold := p.checkActivation(roster, state); hold != nil {
		return hold
	}
	return p.requestActivation(ctx)
}

func (p *pass) requestActivation(ctx context.Context) error {
	attempts := ptr.Deref(p.cluster.Status.Activation, v1alpha1.ActivationRequest{}).Attempts
	p.cluster.Status.Activation = &v1alpha1.ActivationRequest{RequestedAt: metav1.NowMicro(), Attempts: attempts + 1}
	if err := p.save(ctx); err != nil {
		return err
	}
	if err := p.Backend.ActivateCluster(ctx, p.cluster.Status.UUID); err != nil {
		return status.BackendError("activating the cluster", err)
	}
	p.Observer.Await(p.cluster, p.name(), observer.Nodes, time.Now())
	return activating(p.cluster.Status.Activation)
}

// awaitActivation returns a hold while an activation runs, or may be about to.
func (p *pass) awaitActivation(state *storage.State) *status.Error {
	request := p.cluster.Status.Activation
	if request == nil {
		if state.Cluster.Status == storage.ClusterInActivation {
			return activating(nil)
		}
		return nil
	}
	patience := min(time.Duration(request.Attempts)*activationPatience*p.Timing.Retry, p.Timing.Stall)
	if state.Cluster.Status == storage.ClusterUnready && time.Since(request.RequestedAt.Time) >= patience {
		return nil
	}
	p.Observer.Await(p.cluster, p.name(), observer.Nodes, request.RequestedAt.Time)
	return activating(request)
}

func activating(request *v1alpha1.ActivationRequest) *status.Error {
	if request != nil && request.Attempts > activationTries {
		return status.Stalled(v1alpha1.ReasonActivating, "the backend keeps dropping the activation without a reason; "+
			"check that the nodes reach each other over the data network, and read the control plane's log").Retried()
	}
	return status.Waiting(v1alpha1.ReasonActivating, "the backend is activating the cluster").Retried()
}

func (p *pass) checkActivation(roster topology.NodeInventory, state *storage.State) *status.Error {
	blockers := activationBlockers(unadded(roster, p.cluster.Name), state)
	if len(blockers) == 0 {
		return nil
	}
	// An open request holds node adds back.
	p.cluster.Status.Activation = nil
	return status.Waiting(v1alpha1.ReasonAwaitingNodes, "the cluster cannot be activated yet: %s", prose.Join(blockers, "; "))
}

// unadded names the workers that have a node still to be added.
func unadded(roster topology.NodeInventory, cluster string) []string {
	workers := sets.New[string]()
	for _, node := range roster.InCluster(cluster) {
		if node.Status.UUID == "" {
			workers.Insert(node.Spec.WorkerNode)
		}
	}
	for _, set := range roster.Sets {
		if set.Spec.ClusterName == cluster && set.DeletionTimestamp == nil {
			for _, slot := range topology.Vacant(set, roster.Nodes) {
				workers.Insert(slot.Worker)
			}
		}
	}
	return sets.List(workers)
}

// activationBlockers names everything that would make the first activation fail, or shut a worker
// out: after it, nodes can only join by expansion.
func activationBlockers(unadded []string, state *storage.State) []string {
	var blockers []string
	if len(unadded) > 0 {
		blockers = append(blockers, "these workers are still to be added: "+prose.Join(unadded, ", "))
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
			"a %d+%d cluster needs %d nodes and as many devices on at least %d workers, but has %d nodes and %d devices on %d; list more workers in a StorageNodeSet",
			cluster.Data,
			cluster.Parity,
			need,
			needHosts,
			len(members),
			devices,
			hosts.Len(),
		))
	}
	if spread := topology.Spread(members); cluster.FailureDomains && (len(spread) < 2 || spread.Skew() > 0) {
		blockers = append(blockers, fmt.Sprintf(
			"it needs two or more failure domains with equal numbers of workers, but has %s; add workers to even them out", describe(spread)))
	}
	return blockers
}

func describe(spread topology.Domains) string {
	if len(spread) == 0 {
		return "none"
	}
	var counts []string
	for _, domain := range slices.Sorted(maps.Keys(spread)) {
		counts = append(counts, fmt.Sprintf("%d in domain %d", spread[domain].Len(), domain))
	}
	return prose.Join(counts, ", ")
}

func youngest(state *storage.State) time.Duration {
	return slices.MinFunc(state.Members(), func(a, b storage.Node) int { return int(a.Uptime - b.Uptime) }).Uptime
}
