package nodeset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// planeWorker is a worker that is in the set's storage plane, or may join it.
type planeWorker struct {
	worker *corev1.Node
	nodes  []*v1alpha1.StorageNode
	// arrivals are the relocations whose target it is.
	arrivals topology.Relocations
	// labelled means that the worker is in the plane now.
	labelled bool
}

// planeWorkers returns the set's workers in order, but for those that serve another set.
func (o *observed) planeWorkers() []planeWorker {
	nodes := map[string][]*v1alpha1.StorageNode{}
	for _, node := range o.nodes {
		nodes[node.Spec.WorkerNode] = append(nodes[node.Spec.WorkerNode], node)
	}
	var workers []planeWorker
	for _, name := range slices.Sorted(maps.Keys(o.workers)) {
		labels := o.workers[name].Labels
		labelled := labels[manifest.LabelSet] == o.set.Name && labels[manifest.LabelNodeType] == manifest.NodeType(o.set.Spec.ClusterName)
		arrivals := o.relocations.To(name)
		mayJoin := labels[manifest.LabelSet] == "" && len(nodes[name])+len(arrivals) > 0
		if labelled || mayJoin {
			workers = append(workers, planeWorker{worker: o.workers[name], nodes: nodes[name], arrivals: arrivals, labelled: labelled})
		}
	}
	return workers
}

// records returns the backend's nodes on the worker: those that live, and the removed ones.
func (w planeWorker) records(state *storage.State) (live, removed []storage.Node) {
	ip := topology.WorkerIP(w.worker)
	for _, node := range state.Nodes {
		ours := slices.ContainsFunc(w.nodes, func(n *v1alpha1.StorageNode) bool { return n.Status.UUID == node.ID })
		switch {
		case node.Host != ip && !ours:
		case node.Status == storage.NodeRemoved:
			removed = append(removed, node)
		default:
			live = append(live, node)
		}
	}
	return live, removed
}

// occupied reports whether a storage node lives on the worker, or is being made there. Without a
// cluster state, or with one that lists no node at all, any trace of one counts.
func (w planeWorker) occupied(state *storage.State) bool {
	if slices.ContainsFunc(w.nodes, topology.Adding) {
		return true
	}
	if state != nil && len(state.Nodes) > 0 {
		live, _ := w.records(state)
		return len(live) > 0
	}
	for key, uuid := range w.worker.Labels {
		if isUUIDLabel(key) && uuid != "" {
			return true
		}
	}
	return slices.ContainsFunc(w.nodes, func(n *v1alpha1.StorageNode) bool { return n.Status.UUID != "" && !topology.Retired(n) })
}

// needed reports whether the worker belongs in the plane. Without a cluster state nothing changes.
func (w planeWorker) needed(state *storage.State) bool {
	if state == nil {
		return w.labelled
	}
	_, removed := w.records(state)
	return len(w.arrivals) > 0 || w.occupied(state) || slices.ContainsFunc(w.nodes, func(n *v1alpha1.StorageNode) bool {
		// A new StorageNode on a retired worker is about to adopt the removed record.
		adoptsRemoved := len(removed) > 0 && len(n.Status.FormerUUIDs) == 0
		return n.Status.UUID == "" && n.DeletionTimestamp == nil && !adoptsRemoved
	})
}

func isUUIDLabel(key string) bool { return strings.HasPrefix(key, manifest.LabelNodeUUIDPrefix) }

// addToPlane labels a worker into the plane. A storage-node pod reads its configuration only when it starts,
// so one that has made no node yet is replaced when that changes: its worker leaves the plane until
// the pod is gone.
func (s *setScope) addToPlane(ctx context.Context, w planeWorker, config string, hasPod bool) error {
	revision := manifest.WorkerConfigRevision(s.set, config)
	stale := w.worker.Annotations[v1alpha1.AnnotationAgentConfig] != revision && !w.hasInheritedPod()
	if stale && hasPod && !w.occupied(s.state) {
		return s.removeFromPlane(ctx, w)
	}
	return s.editWorker(ctx, w.worker, func(worker *metav1.ObjectMeta) {
		metav1.SetMetaDataLabel(worker, manifest.LabelSet, s.set.Name)
		metav1.SetMetaDataLabel(worker, manifest.LabelNodeType, manifest.NodeType(s.set.Spec.ClusterName))
		metav1.SetMetaDataAnnotation(worker, v1alpha1.AnnotationAgentConfig, revision)
		s.blankRelocatedKeys(worker)
		// Topology keys are never removed: provisioning fails without one that the CSI driver has registered.
		for _, node := range w.nodes {
			if node.Status.UUID != "" && !topology.Retired(node) {
				metav1.SetMetaDataLabel(worker, manifest.NodeUUIDLabel(s.cluster.Status.UUID, topology.Index(node)), node.Status.UUID)
			}
		}
	})
}

// removeFromPlane takes a worker out of the plane. Its topology keys stay, blank, so that pods there can
// still get new volumes.
func (s *setScope) removeFromPlane(ctx context.Context, w planeWorker) error {
	if !w.labelled {
		return nil
	}
	return s.editWorker(ctx, w.worker, func(worker *metav1.ObjectMeta) {
		delete(worker.Labels, manifest.LabelSet)
		delete(worker.Labels, manifest.LabelNodeType)
		for key := range worker.Labels {
			if isUUIDLabel(key) {
				worker.Labels[key] = ""
			}
		}
		delete(worker.Annotations, v1alpha1.AnnotationAgentConfig)
	})
}

// editWorker patches a worker under an optimistic lock, so that two sets cannot both take a worker.
func (s *setScope) editWorker(ctx context.Context, worker *corev1.Node, edit func(*metav1.ObjectMeta)) error {
	edited := worker.DeepCopy()
	edit(&edited.ObjectMeta)
	if equality.Semantic.DeepEqual(edited.ObjectMeta, worker.ObjectMeta) {
		return nil
	}
	if err := s.Client.Patch(
		ctx,
		edited,
		client.MergeFromWithOptions(worker, client.MergeFromWithOptimisticLock{}),
	); client.IgnoreNotFound(
		err,
	) != nil {
		return fmt.Errorf("labelling worker %s: %w", worker.Name, err)
	}
	log.FromContext(ctx).Info("Changed a worker's labels", "worker", worker.Name, "inStoragePlane", edited.Labels[manifest.LabelSet] != "")
	return nil
}
