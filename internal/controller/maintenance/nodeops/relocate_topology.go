package nodeops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes;storagenodesets,verbs=patch

// updateTopology edits the specs. The StorageNode goes first, so that the set never lists the
// target with a vacant slot.
func (r relocation) updateTopology(ctx context.Context) error {
	if r.record().Relisted {
		return nil
	}
	s, err := r.readScope(ctx, r.env.Live)
	if err != nil || s.Node == nil {
		return err
	}
	if err := r.patch(ctx, s.Node, s.repoint); err != nil {
		return err
	}
	r.node, r.runner.Target = s.Node, s.Node
	if s.set == nil {
		return nil
	}
	// Read anew: of two siblings that are relocated at once, one must see that it is the last to leave.
	if s, err = r.readScope(ctx, r.env.Live); err != nil || s.set == nil {
		return err
	}
	if s.set.Annotations[v1alpha1.AnnotationRelistedBy] != string(r.op.UID) {
		if err := r.patch(ctx, s.set, s.relist); err != nil {
			return err
		}
	}
	if err := r.recordDevices(ctx, s); err != nil {
		return err
	}
	r.record().Relisted = true
	return r.runner.Save(ctx)
}

func (r relocation) patch(ctx context.Context, obj client.Object, edit func()) error {
	before, _ := obj.DeepCopyObject().(client.Object)
	edit()
	if equality.Semantic.DeepEqual(obj, before) {
		return nil
	}
	if err := r.env.Client.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("pointing %s at worker %s: %w", obj.GetName(), r.target(), err)
	}
	return nil
}

// repoint edits the StorageNode. Its set's controller then refreshes its worker label.
func (s relocationScope) repoint() {
	node := s.Node
	if s.set != nil {
		node.Spec.Overrides, _ = s.Overrides(s.set)
	}
	for _, worker := range []string{s.Op.Status.WorkerNode, s.Op.Spec.TargetWorkerNode} {
		node.Spec.WorkerNode = worker
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1alpha1.AnnotationWorkers, strings.Join(topology.WorkersOf(node), ","))
	}
}

// relist edits the set. The source keeps its entries for as long as a sibling runs there.
func (s relocationScope) relist() {
	spec, source, target := &s.set.Spec, s.Op.Status.WorkerNode, s.Op.Spec.TargetWorkerNode
	before := spec.DeepCopy()
	// The worker of a hand-made node need not be listed.
	i := slices.Index(spec.WorkerNodes, source)
	listed := i >= 0 || metav1.IsControlledBy(s.Node, s.set)
	if listed && !slices.Contains(spec.WorkerNodes, target) {
		spec.WorkerNodes = slices.Insert(spec.WorkerNodes, i+1, target)
	}
	if overrides, entry := s.Overrides(s.set); entry && slices.Contains(spec.WorkerNodes, target) {
		if spec.NodeConfigs == nil {
			spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{}
		}
		spec.NodeConfigs[target] = *overrides
	}
	if domain, ok := spec.NodeFailureDomains[source]; ok {
		spec.NodeFailureDomains[target] = domain
	}
	if !s.sourceInUse() {
		spec.WorkerNodes = slices.DeleteFunc(spec.WorkerNodes, func(worker string) bool { return worker == source })
		delete(spec.NodeConfigs, source)
		delete(spec.NodeFailureDomains, source)
	}
	if !equality.Semantic.DeepEqual(spec, before) {
		metav1.SetMetaDataAnnotation(&s.set.ObjectMeta, v1alpha1.AnnotationRelistedBy, string(s.Op.UID))
	}
}

func (s relocationScope) sourceInUse() bool {
	return slices.ContainsFunc(s.nodes, func(node *v1alpha1.StorageNode) bool {
		return node.Spec.WorkerNode == s.Op.Status.WorkerNode && node.Name != s.Node.Name && !topology.Retired(node)
	})
}

// recordDevices keeps the PCIe list that newSsdPcie changed from being reported as without effect.
func (r relocation) recordDevices(ctx context.Context, s relocationScope) error {
	for _, node := range s.nodes {
		if add := node.Status.Add; add != nil && node.Spec.WorkerNode == r.target() && len(r.op.Spec.NewSSDPCIe) > 0 {
			before := node.DeepCopy()
			add.Settings = topology.Record(add.Settings).WithPCIe(topology.Relocations{s.Relocation}.Settings(s.set))
			if err := status.SaveStatus(ctx, r.env.Client, node, before); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitPlane waits for the set's controller to follow the edits with its status and labels.
func (r relocation) awaitPlane(ctx context.Context) error {
	s, err := r.readScope(ctx, r.env.Client)
	if err != nil || s.set == nil || s.set.DeletionTimestamp != nil {
		return err
	}
	state, _, err := r.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	if missing := s.unfinished(state); missing != "" {
		return status.Progressing("waiting for StorageNodeSet %s to %s; if this lasts, its Ready condition says why", s.set.Name, missing)
	}
	return nil
}

func (s relocationScope) unfinished(state *storage.State) string {
	st := s.Op.Status
	source, target := s.workers[st.WorkerNode], s.workers[s.Op.Spec.TargetWorkerNode]
	sourceNeeded := s.sourceInUse() || len(s.relocations.To(st.WorkerNode)) > 0 ||
		slices.ContainsFunc(state.Members(), func(node storage.Node) bool { return node.Host == topology.WorkerIP(source) })
	switch {
	case !topology.Retired(s.Node) && !slices.ContainsFunc(s.set.Status.Nodes, func(entry v1alpha1.NodeSummary) bool {
		return entry.UUID == st.NodeUUID && entry.Hostname == s.Op.Spec.TargetWorkerNode
	}):
		return "list the node on its new worker"
	case target != nil && target.Labels[manifest.NodeUUIDLabel(st.ClusterUUID, topology.Index(s.Node))] != st.NodeUUID:
		return "label " + target.Name + " with the node"
	case source != nil && source.Labels[manifest.LabelSet] == s.set.Name && !sourceNeeded:
		return "release " + source.Name
	}
	return ""
}
