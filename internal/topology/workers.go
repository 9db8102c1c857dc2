// Package topology says where storage runs: workers, the slots and settings of their nodes, and relocations between them.
package topology

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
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

// StorageWorkers returns a cluster's storage workers, sorted by name. StorageNodes tell of them even
// when the backend cannot be read, in which case state is nil. The backend tells of those whose
// StorageNode was deleted, or has not caught up with a relocation.
func StorageWorkers(ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster, state *storage.State) ([]Worker, error) {
	inventory, err := ReadNodeInventory(ctx, cache, cluster.Namespace)
	if err != nil {
		return nil, fmt.Errorf("finding the storage workers: %w", err)
	}
	machines, err := ReadWorkers(ctx, cache)
	if err != nil {
		return nil, fmt.Errorf("finding the storage workers: %w", err)
	}
	byName := map[string]*Worker{}
	for _, p := range placements(inventory.InCluster(cluster.Name), machines, state) {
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
		if ports := object.Status.Ports; object.Status.UUID != "" && !Retired(object) && ports != nil && ports.RPC != nil {
			placed[object.Status.UUID] = placement{
				node: object.Status.UUID, worker: object.Spec.WorkerNode, set: object.Spec.StorageNodeSetRef, port: int(*ports.RPC),
			}
		}
	}
	if state == nil {
		return placed
	}
	byIP := map[string]string{}
	for name, machine := range machines {
		byIP[WorkerIP(machine)] = name
	}
	for _, node := range state.Nodes {
		known := placed[node.ID]
		worker := cmp.Or(byIP[node.Host], known.worker)
		// A new machine may have been given the address of one that is gone.
		if known.worker != "" && !node.Serving() && !node.InTransition() {
			worker = known.worker
		}
		delete(placed, node.ID)
		if worker != "" && node.Status != storage.NodeRemoved {
			placed[node.ID] = placement{node.ID, worker, known.set, node.RPCPort}
		}
	}
	return placed
}

// Dead reports whether nothing is left to protect: the kubelet is gone, and no node serves.
func (w Worker) Dead(state *storage.State) bool {
	if w.Node == nil {
		return true
	}
	return state != nil && !WorkerReady(w.Node) && len(w.Serving(state)) == 0
}

// Serving returns those of the worker's nodes that carry I/O.
func (w Worker) Serving(state *storage.State) []string {
	return slices.DeleteFunc(slices.Clone(w.Nodes), func(id string) bool {
		node, _ := state.Node(id)
		return !node.Serving()
	})
}

// AlreadyDown reports whether the worker can go without a grant, since it is dead or all its nodes are offline.
func (w Worker) AlreadyDown(state *storage.State) bool {
	if w.Dead(state) {
		return true
	}
	return state != nil && !slices.ContainsFunc(w.Nodes, func(id string) bool {
		node, _ := state.Node(id)
		return node.Status != storage.NodeOffline
	})
}
