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

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// post is a worker that is in the set's storage plane, or may join it.
type post struct {
	worker *corev1.Node
	nodes  []*v1alpha1.StorageNode
	// arrivals are the relocations whose target it is.
	arrivals topology.Relocations
	// labelled means that the worker is in the plane now.
	labelled bool
}

// posts returns the set's workers in order, but for those that serve another set.
func (p *pass) posts() []post {
	nodes := map[string][]*v1alpha1.StorageNode{}
	for _, node := range p.nodes {
		nodes[node.Spec.WorkerNode] = append(nodes[node.Spec.WorkerNode], node)
	}
	var posts []post
	for _, name := range slices.Sorted(maps.Keys(p.workers)) {
		labels := p.workers[name].Labels
		labelled := labels[manifest.LabelSet] == p.set.Name && labels[manifest.LabelNodeType] == manifest.NodeType(p.set.Spec.ClusterName)
		arrivals := p.moves.To(name)
		if labelled || labels[manifest.LabelSet] == "" && len(nodes[name])+len(arrivals) > 0 {
			posts = append(posts, post{worker: p.workers[name], nodes: nodes[name], arrivals: arrivals, labelled: labelled})
		}
	}
	return posts
}

// records returns the backend's nodes on the worker: those that live, and the removed ones.
func (w post) records(state *storage.State) (live, removed []storage.Node) {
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
// reading, or with one that lists no node at all, any trace of one counts.
func (w post) occupied(state *storage.State) bool {
	if slices.ContainsFunc(w.nodes, topology.Adding) {
		return true
	}
	if state != nil && len(state.Nodes) > 0 {
		live, _ := w.records(state)
		return len(live) > 0
	}
	return slices.ContainsFunc(w.nodes, func(n *v1alpha1.StorageNode) bool { return n.Status.UUID != "" && !topology.Retired(n) }) ||
		slices.ContainsFunc(
			slices.Collect(maps.Keys(w.worker.Labels)),
			func(key string) bool { return isUUIDLabel(key) && w.worker.Labels[key] != "" },
		)
}

// needed reports whether the worker belongs in the plane. Without a reading nothing changes.
func (w post) needed(state *storage.State) bool {
	if state == nil {
		return w.labelled
	}
	_, removed := w.records(state)
	return len(w.arrivals) > 0 || w.occupied(state) || slices.ContainsFunc(w.nodes, func(n *v1alpha1.StorageNode) bool {
		// A new StorageNode on a retired worker is about to adopt the removed record.
		return n.Status.UUID == "" && n.DeletionTimestamp == nil && (len(removed) == 0 || len(n.Status.FormerUUIDs) > 0)
	})
}

func isUUIDLabel(key string) bool { return strings.HasPrefix(key, manifest.LabelNodeUUIDPrefix) }

// enlist labels a worker into the plane. An agent reads its configuration only when it starts, so
// one that has made no node yet is replaced when that changes: its worker leaves the plane until
// the pod is gone.
func (p *pass) enlist(ctx context.Context, w post, config string, hasAgent bool) error {
	revision := manifest.WorkerConfigRevision(p.set, config)
	running, known := w.worker.Annotations[v1alpha1.AnnotationAgentConfig]
	// An agent that simplyblock's operator started may be in the middle of a request.
	stale := running != revision && (known || !w.labelled)
	if stale && hasAgent && !w.occupied(p.state) {
		return p.release(ctx, w)
	}
	return p.editWorker(ctx, w.worker, func(worker *metav1.ObjectMeta) {
		metav1.SetMetaDataLabel(worker, manifest.LabelSet, p.set.Name)
		metav1.SetMetaDataLabel(worker, manifest.LabelNodeType, manifest.NodeType(p.set.Spec.ClusterName))
		metav1.SetMetaDataAnnotation(worker, v1alpha1.AnnotationAgentConfig, revision)
		p.forgetDeparted(worker)
		// Keys only come: provisioning fails when one that the CSI driver has registered goes.
		for _, node := range w.nodes {
			if node.Status.UUID != "" && !topology.Retired(node) {
				metav1.SetMetaDataLabel(worker, manifest.NodeUUIDLabel(p.cluster.Status.UUID, topology.Index(node)), node.Status.UUID)
			}
		}
	})
}

// release takes a worker out of the plane. Its topology keys stay, blank, so that pods there can
// still get new volumes.
func (p *pass) release(ctx context.Context, w post) error {
	if !w.labelled {
		return nil
	}
	return p.editWorker(ctx, w.worker, func(worker *metav1.ObjectMeta) {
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

// editWorker holds an optimistic lock, so that two sets cannot both take a worker.
func (p *pass) editWorker(ctx context.Context, worker *corev1.Node, edit func(*metav1.ObjectMeta)) error {
	edited := worker.DeepCopy()
	if edit(&edited.ObjectMeta); equality.Semantic.DeepEqual(edited.ObjectMeta, worker.ObjectMeta) {
		return nil
	}
	if err := p.Client.Patch(
		ctx,
		edited,
		client.MergeFromWithOptions(worker, client.MergeFromWithOptimisticLock{}),
	); client.IgnoreNotFound(
		err,
	) != nil {
		return fmt.Errorf("labelling worker %s: %w", worker.Name, err)
	}
	return nil
}
