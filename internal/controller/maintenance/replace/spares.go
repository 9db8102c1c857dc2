package replace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

// spares returns the workers that could take a departure's nodes, the best first, and says why others that match could not.
func (in inputs) spares(d departure) (fit, unfit []string) {
	// A worker's nodes stay together, or the cluster would have more hosts than it was laid out for.
	for _, other := range in.inventory.InSet(d.set.Name) {
		worker := in.workers[other.Spec.WorkerNode]
		if worker != nil && worker.Name != d.worker && !topology.Retired(other) && topology.Siblings(d.nodes[0], other) &&
			topology.WorkerReady(worker) && !topology.Leaving(worker) {
			return []string{worker.Name}, nil
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(in.workers), prose.CompareNames) {
		worker := in.workers[name]
		if !topology.SelectedAsSpare(d.set, worker) || in.taken(worker) {
			continue
		}
		if cause := in.unfit(d, worker); cause != "" {
			unfit = append(unfit, name+" "+cause)
		} else {
			fit = append(fit, name)
		}
	}
	elsewhere := func(name string) int {
		if topology.ZoneOf(d.set, in.workers[name]) == d.nodes[0].Status.Zone {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(fit, func(a, b string) int { return elsewhere(a) - elsewhere(b) })
	return fit, unfit
}

// taken reports whether a worker has storage, is meant to get some, or is going itself.
func (in inputs) taken(worker *corev1.Node) bool {
	for _, set := range in.inventory.Sets {
		if slices.Contains(set.Spec.WorkerNodes, worker.Name) {
			return true
		}
	}
	isTarget := func(op *v1alpha1.StorageNodeOps) bool {
		return changesPlace(op) && op.Spec.TargetWorkerNode == worker.Name
	}
	return worker.Labels[manifest.LabelSet] != "" || topology.Leaving(worker) || len(in.find(isTarget)) > 0 ||
		slices.ContainsFunc(in.inventory.Nodes, func(node *v1alpha1.StorageNode) bool { return node.Spec.WorkerNode == worker.Name })
}

func (in inputs) unfit(d departure, worker *corev1.Node) string {
	switch {
	case !topology.WorkerReady(worker) || topology.WorkerIP(worker) == "":
		return "is not Ready"
	case topology.Misnamed(worker) != "":
		return topology.Misnamed(worker)
	case disruption.Cordoned(worker):
		return "is cordoned"
	case slices.Contains(topology.WorkersOf(d.nodes[0]), worker.Name):
		return "has had this node before, and the backend takes no disk back that it has written off"
	}
	for _, taint := range worker.Spec.Taints {
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) }
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(d.set.Spec.Tolerations, tolerates) {
			return fmt.Sprintf("has taint %s, which the set does not tolerate", taint.Key)
		}
	}
	cause, _ := topology.ZoneRefusal(d.set, in.inventory.InCluster(in.cluster), d.nodes[0], worker)
	return cause
}
