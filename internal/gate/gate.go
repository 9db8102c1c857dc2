// Package gate knows which workers carry a cluster's storage, and whether one is being asked
// for. The drain controller, the eviction webhook and Node Guard all go by it.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fleet"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/ledger"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Worker is a Kubernetes node with storage nodes of one cluster.
type Worker struct {
	Name string
	// Node is nil if it has been deleted. It is the cache's own: copy it before changing it.
	Node *corev1.Node
	// Set is empty if the worker's StorageNodes have been deleted.
	Set string
	// Nodes are sorted UUIDs, and RPCPorts the ports by which their pods are labelled.
	Nodes    []string
	RPCPorts []int
}

// Holder is a worker's identity in the ledger.
func Holder(worker string) v1alpha1.Holder {
	return v1alpha1.Holder{Kind: "Node", Name: worker, UID: types.UID("drain/" + worker)}
}

// Workers returns a cluster's storage workers, sorted by name. StorageNodes tell of them even
// when the backend cannot be read, in which case state is nil. The backend tells of those whose
// StorageNode was deleted, or has not caught up with a relocation.
func Workers(ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster, state *storage.State) ([]Worker, error) {
	roster, err := fleet.ReadRoster(ctx, cache, cluster.Namespace)
	if err != nil {
		return nil, fmt.Errorf("finding the storage workers: %w", err)
	}
	machines, err := fleet.ReadWorkers(ctx, cache)
	if err != nil {
		return nil, fmt.Errorf("finding the storage workers: %w", err)
	}
	byName := map[string]*Worker{}
	for _, p := range placements(roster.InCluster(cluster.Name), machines, state) {
		worker := cmp.Or(byName[p.worker], &Worker{Name: p.worker, Node: machines[p.worker]})
		worker.Set, worker.Nodes, worker.RPCPorts = cmp.Or(worker.Set, p.set), append(worker.Nodes, p.node), append(worker.RPCPorts, p.port)
		byName[p.worker] = worker
	}
	var workers []Worker
	for _, worker := range byName {
		slices.Sort(worker.Nodes)
		slices.Sort(worker.RPCPorts)
		workers = append(workers, *worker)
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Compare(a.Name, b.Name) })
	return workers, nil
}

type placement struct {
	node, worker, set string
	port              int
}

func placements(objects []*v1alpha1.StorageNode, machines map[string]*corev1.Node, state *storage.State) map[string]placement {
	placed := map[string]placement{}
	for _, object := range objects {
		if ports := object.Status.Ports; object.Status.UUID != "" && !fleet.Retired(object) && ports != nil && ports.RPC != nil {
			placed[object.Status.UUID] = placement{object.Status.UUID, object.Spec.WorkerNode, object.Spec.StorageNodeSetRef, int(*ports.RPC)}
		}
	}
	if state == nil {
		return placed
	}
	byIP := map[string]string{}
	for name, machine := range machines {
		byIP[fleet.WorkerIP(machine)] = name
	}
	for _, node := range state.Nodes {
		known := placed[node.ID]
		worker := cmp.Or(byIP[node.Host], known.worker)
		// A new machine may have been given the address of one that is gone.
		if known.worker != "" && !node.Serving() && !node.InTransition() {
			worker = known.worker
		}
		if delete(placed, node.ID); worker != "" && node.Status != storage.NodeRemoved {
			placed[node.ID] = placement{node.ID, worker, known.set, node.RPCPort}
		}
	}
	return placed
}

// Dead reports whether nothing is left to protect: the kubelet is gone, and no node serves.
func (w Worker) Dead(state *storage.State) bool {
	return w.Node == nil || state != nil && !operation.WorkerReady(w.Node) && len(w.Serving(state)) == 0
}

// Serving returns those of the worker's nodes that carry I/O.
func (w Worker) Serving(state *storage.State) []string {
	return slices.DeleteFunc(slices.Clone(w.Nodes), func(id string) bool {
		node, _ := state.Node(id)
		return !node.Serving()
	})
}

// Open reports whether the worker's pods may be evicted.
func (w Worker) Open(cluster *v1alpha1.StorageCluster, state *storage.State) bool {
	return operation.Released(cluster, w.Name) || w.Dead(state)
}

// Verdict says why the worker could not be released now, by the rules that a drain would meet.
func (w Worker) Verdict(cluster *v1alpha1.StorageCluster, state *storage.State, timing operation.Timing) []string {
	if removal := w.BeingRemoved(cluster); removal != "" {
		return []string{removal}
	}
	if w.Costless(state) {
		return nil
	}
	return ledger.Preview(cluster.Status.Budget, w.Claim(), state, ledger.RulesOf(cluster, timing.Sync()))
}

// Costless reports whether the worker can go without a grant, since it is dead or all its nodes are offline.
func (w Worker) Costless(state *storage.State) bool {
	return w.Dead(state) || state != nil && !slices.ContainsFunc(w.Nodes, func(id string) bool {
		node, _ := state.Node(id)
		return node.Status != storage.NodeOffline
	})
}

// Claim is what the worker's drain asks of the safety budget.
func (w Worker) Claim() v1alpha1.ClaimStatus {
	return v1alpha1.ClaimStatus{Holder: Holder(w.Name), Claim: v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: w.Nodes, Worker: w.Name}}
}

// BeingRemoved is the blocker for a worker that a removal needs until its end, or "".
func (w Worker) BeingRemoved(cluster *v1alpha1.StorageCluster) string {
	for _, claim := range cluster.Status.Budget.Claims {
		if claim.Granted && claim.Intent == v1alpha1.IntentRemove && slices.Contains(w.Nodes, claim.Nodes[0]) {
			return fmt.Sprintf("%s is removing a node of this worker, which must stay up until that ends; wait for it", claim.Holder)
		}
	}
	return ""
}

// DrainOf returns the worker's drain, or nil.
func DrainOf(cluster *v1alpha1.StorageCluster, worker string) *v1alpha1.WorkerDrain {
	if i := slices.IndexFunc(cluster.Status.Drains, func(d v1alpha1.WorkerDrain) bool { return d.Worker == worker }); i >= 0 {
		return &cluster.Status.Drains[i]
	}
	return nil
}
