package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

// outdated names the nodes that do not run the images of their settings.
func (w *clusterView) outdated() (names []string) {
	for _, node := range w.inventory.InCluster(w.cluster.Name) {
		if topology.Outdated(w.inventory.Sets[node.Spec.StorageNodeSetRef], node) {
			names = append(names, w.name(node.Status.UUID))
		}
	}
	return names
}

// planEngineUpgrade orders the nodes as the cluster operation upgrade would, and tries its first wave.
func (w *clusterView) planEngineUpgrade(ctx context.Context, d *draft) error {
	changes, err := topology.EngineChanges(ctx, w.Client, w.cluster)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		d.note("nothing to do: every node runs the images that its StorageNodeSet names, or that names none")
		return nil
	}
	if active := w.cluster.Status.ActiveOpsRef; active != "" {
		d.block("", fmt.Sprintf("StorageClusterOps/%s comes first; wait for it, or delete it", active))
	}
	w.noteImages(d, changes)

	pending := sets.New[string]()
	for _, change := range changes {
		pending.Insert(change.Node)
	}
	maxWorkers := ledger.RulesOf(w.cluster, w.Timing.Sync()).MaxWorkers
	first := safety.NextUpgradeWave(w.state, w.byWorker(pending), maxWorkers, false)
	if err := w.planRestart(ctx, d, first, false); err != nil {
		return err
	}
	d.Volumes = nil // Those of the first wave say little about the whole.
	calm := recovered(safety.Condense(w.state))
	for wave := first; len(wave) > 0; wave = safety.NextUpgradeWave(calm, w.byWorker(pending), maxWorkers, true) {
		pending.Delete(wave...)
		names := make([]string, len(wave))
		for i, id := range wave {
			names[i] = w.name(id)
		}
		d.Waves = append(d.Waves, v1alpha1.Wave{Workers: names})
	}
	restarts := slices.DeleteFunc(slices.Clone(w.cluster.Status.Budget.Outages), func(o v1alpha1.Outage) bool { return o.Drain })
	d.Estimate = estimate(restarts, len(d.Waves))
	return nil
}

func (w *clusterView) noteImages(d *draft, changes []v1alpha1.EngineChange) {
	nodes := map[string][]string{}
	for _, change := range changes {
		for _, images := range [][2]string{{change.From.SPDKImage, change.To.SPDKImage}, {change.From.SPDKProxyImage, change.To.SPDKProxyImage}} {
			if images[1] != "" {
				step := fmt.Sprintf("from %s to %s", cmp.Or(images[0], "an unknown image"), images[1])
				nodes[step] = append(nodes[step], w.name(change.Node))
			}
		}
	}
	for _, step := range slices.Sorted(maps.Keys(nodes)) {
		d.note("%s: %s", step, prose.List(nodes[step]))
	}
}

// byWorker groups the nodes by their workers.
func (w *clusterView) byWorker(nodes sets.Set[string]) (groups [][]string) {
	for _, worker := range w.workers {
		if group := sets.List(nodes.Intersection(sets.New(worker.Nodes...))); len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}
