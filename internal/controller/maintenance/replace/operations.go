package replace

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/storage"
)

// annotationWorker holds the worker that an operation replaces.
const annotationWorker = "ballast.simplyblock.io/replaces"

// operation returns the relocation of one node. Its name follows from the situation,
// so that it is made once, and a failure is remembered until the situation changes.
func (in inputs) operation(d departure, node *v1alpha1.StorageNode, target string) *v1alpha1.StorageNodeOps {
	spec := v1alpha1.StorageNodeOpsSpec{StorageNodeRef: node.Name, Action: v1alpha1.ActionMigrate, TargetWorkerNode: target}
	situation := fmt.Sprint(node.Status.UUID, node.Generation)
	if worker := in.workers[target]; worker != nil {
		situation += string(worker.UID)
	}
	return &v1alpha1.StorageNodeOps{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: node.Namespace,
			Name:      fmt.Sprintf("replace-%.30s-%.8s", manifest.ShortHost(d.worker), manifest.Fingerprint(situation)),
			Labels:    map[string]string{v1alpha1.LabelReplacement: in.cluster},
			Annotations: map[string]string{
				annotationWorker:         d.worker,
				v1alpha1.AnnotationCause: "worker " + d.worker + " must be replaced: " + d.cause,
			},
		},
		Spec: spec,
	}
}

func (in inputs) find(match func(*v1alpha1.StorageNodeOps) bool) (found []*v1alpha1.StorageNodeOps) {
	for i := range in.ops {
		if match(&in.ops[i]) {
			found = append(found, &in.ops[i])
		}
	}
	slices.SortFunc(found, func(a, b *v1alpha1.StorageNodeOps) int { return kinds.CompareArrival(a, b) })
	return found
}

func (in inputs) unfinished() []*v1alpha1.StorageNodeOps {
	return in.find(func(op *v1alpha1.StorageNodeOps) bool {
		return op.Labels[v1alpha1.LabelReplacement] == in.cluster && !op.Status.Phase.Final()
	})
}

// missing returns the operations that a departure needs and does not have. A worker's nodes all go to one target.
func (in inputs) missing(d departure, target string) (ops []*v1alpha1.StorageNodeOps) {
	for _, node := range d.nodes {
		op := in.operation(d, node, target)
		existing := in.find(func(other *v1alpha1.StorageNodeOps) bool {
			return other.Name == op.Name || other.TargetName() == node.Name && changesPlace(other)
		})
		if len(existing) == 0 {
			ops = append(ops, op)
		}
	}
	return ops
}

// failure returns an earlier attempt with the same target that has failed, or nil.
func (in inputs) failure(d departure, target string) *v1alpha1.StorageNodeOps {
	for _, node := range d.nodes {
		name := in.operation(d, node, target).Name
		if failed := in.find(func(op *v1alpha1.StorageNodeOps) bool {
			return op.Name == name && op.Status.Phase == v1alpha1.OpsFailed
		}); failed != nil {
			return failed[0]
		}
	}
	return nil
}

// foreignOperation names somebody's own relocation or removal on the worker, or returns "".
func (in inputs) foreignOperation(d departure) string {
	for _, op := range in.find(changesPlace) {
		if slices.ContainsFunc(d.nodes, func(node *v1alpha1.StorageNode) bool { return node.Name == op.TargetName() }) {
			return op.Name
		}
	}
	return ""
}

func changesPlace(op *v1alpha1.StorageNodeOps) bool {
	actions := []v1alpha1.NodeAction{v1alpha1.ActionMigrate, v1alpha1.ActionRemove}
	return slices.Contains(actions, op.Spec.Action) && !op.Status.Phase.Final()
}

// obsolete returns the running relocations if none has touched its node yet, and their worker is no longer in need or another is in
// greater need. That one's outage would keep them waiting, and they might hold the only spare.
func obsolete(running []*v1alpha1.StorageNodeOps, departures []departure, state *storage.State) []*v1alpha1.StorageNodeOps {
	begun := func(op *v1alpha1.StorageNodeOps) bool {
		relocation := ptr.Deref(op.Status.Relocation, v1alpha1.Relocation{})
		node, _ := state.Node(op.Status.NodeUUID)
		moved := relocation.TargetIP != "" && node.Host == relocation.TargetIP
		return len(op.Status.Disrupted) > 0 || relocation.Adopted || relocation.Started || moved || op.DeletionTimestamp != nil
	}
	if len(running) == 0 || slices.ContainsFunc(running, begun) {
		return nil
	}
	i := slices.IndexFunc(departures, func(d departure) bool { return d.worker == running[0].Annotations[annotationWorker] })
	if i < 0 || departures[i].need == silent || departures[i].need == leaving && departures[0].need < silent {
		return running
	}
	return nil
}
