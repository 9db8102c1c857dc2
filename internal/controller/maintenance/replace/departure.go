package replace

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// need is why a worker's storage must move. The lower ones cost redundancy already, and so go first.
type need int

const (
	// off is a machine that is surely off.
	off need = iota
	// blank is a machine that has come back without its disks.
	blank
	// stopped is a machine that is about to go, and whose storage is down already.
	stopped
	// silent is a machine that may or may not be off.
	silent
	// leaving is a machine that is about to go, and still serves.
	leaving
)

// departure is a worker in need.
type departure struct {
	worker string
	need   need
	// cause completes "because".
	cause string
	set   *v1alpha1.StorageNodeSet
	nodes []*v1alpha1.StorageNode
}

// departures returns those of the sets that have replacement on, the most urgent first.
func (in inputs) departures() (all []departure) {
	byWorker := map[string][]*v1alpha1.StorageNode{}
	for _, node := range in.inventory.InCluster(in.cluster) {
		_, listed := in.state.Node(node.Status.UUID)
		if set := in.inventory.Sets[node.Spec.StorageNodeSetRef]; replaces(set) && listed && !topology.Retired(node) {
			byWorker[node.Spec.WorkerNode] = append(byWorker[node.Spec.WorkerNode], node)
		}
	}
	for name, nodes := range byWorker {
		d := departure{worker: name, set: in.inventory.Sets[nodes[0].Spec.StorageNodeSetRef], nodes: nodes}
		if d.need, d.cause = needOf(in.workers[name], in.records(nodes)); d.cause != "" {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(a, b departure) int {
		return cmp.Or(cmp.Compare(a.need, b.need), prose.CompareNames(a.worker, b.worker))
	})
	return all
}

func replaces(set *v1alpha1.StorageNodeSet) bool {
	return set != nil && set.Spec.Replacement != nil && set.DeletionTimestamp == nil
}

func (in inputs) records(nodes []*v1alpha1.StorageNode) []storage.Node {
	return in.state.NodesWhere(func(record storage.Node) bool {
		return slices.ContainsFunc(nodes, func(node *v1alpha1.StorageNode) bool { return node.Status.UUID == record.ID })
	})
}

// needOf returns no cause for a worker that can stay. A machine counts as off only if Kubernetes and the backend agree: a worker that
// is not Ready may be cut off and still write, and a Node can be deleted by mistake.
func needOf(worker *corev1.Node, nodes []storage.Node) (need, string) {
	serving := slices.ContainsFunc(nodes, storage.Node.Serving)
	switch {
	case worker == nil && !serving:
		return off, "its Node has been deleted"
	case worker == nil:
		return silent, "its Node has been deleted, but its storage still serves"
	case topology.OutOfService(worker) && !serving:
		return off, "it is out of service"
	case !topology.WorkerReady(worker) && (!serving || topology.Leaving(worker)):
		return silent, "it is not Ready"
	case slices.ContainsFunc(nodes, storage.Node.MustRelocate):
		return blank, "it has lost its disks"
	case topology.Leaving(worker) && !serving:
		return stopped, goingCause(worker)
	case topology.Leaving(worker):
		return leaving, goingCause(worker)
	}
	return silent, ""
}

func goingCause(worker *corev1.Node) string {
	if value, labelled := worker.Labels[v1alpha1.LabelLeaving]; labelled {
		return fmt.Sprintf("it is about to go (%s=%s)", v1alpha1.LabelLeaving, value)
	}
	return "it is about to go (its Node is being deleted)"
}
