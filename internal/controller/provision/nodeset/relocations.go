package nodeset

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// vacant returns the slots to enrol. The target of a relocation has none, even if it is listed.
func (s *setScope) vacant() []topology.Slot {
	return slices.DeleteFunc(topology.Vacant(s.set, s.nodes), func(slot topology.Slot) bool {
		return len(s.relocations.To(slot.Worker)) > 0
	})
}

// listedButLeft reports whether the set lists a worker on which none of its nodes is any more.
func (s *setScope) listedButLeft(worker string) bool {
	return slices.Contains(s.set.Spec.WorkerNodes, worker) && !slices.ContainsFunc(s.nodes, func(node *v1alpha1.StorageNode) bool {
		return node.Spec.WorkerNode == worker && !topology.Retired(node)
	})
}

// blankRelocatedKeys blanks the topology keys of the nodes that were relocated away from a worker.
func (s *setScope) blankRelocatedKeys(worker *metav1.ObjectMeta) {
	for _, node := range s.nodes {
		key := manifest.NodeUUIDLabel(s.cluster.Status.UUID, topology.Index(node))
		if id := worker.Labels[key]; id != "" && id == node.Status.UUID && node.Spec.WorkerNode != worker.Name {
			worker.Labels[key] = ""
		}
	}
}
