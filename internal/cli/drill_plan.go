package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/agent/canary"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

// drillPlan is what a drill is about to do.
type drillPlan struct {
	cluster *v1alpha1.StorageCluster
	workers []plannedWorker
	// touched begins with the cluster. Others follow if they have storage on the same workers, since maintenance stops all of it.
	touched      []v1alpha1.StorageCluster
	storageClass string
	clockAhead   time.Duration
}

type plannedWorker struct {
	name string
	// node is the UUID of one of the drilled cluster's nodes on it.
	node     string
	clusters []v1alpha1.StorageCluster
}

// prepare returns nil once the drill may begin: the cluster is fit, and the user agrees.
func (d *drill) prepare(ctx context.Context, names []string) error {
	all, err := d.findWorkers(ctx, names)
	if err != nil {
		return err
	}
	d.report = drillReport{Namespace: d.cluster.Namespace, Name: d.cluster.Name, Workers: []drilledWorker{}}
	if d.canary, err = newDrillCanary(d.s, d.cluster); err != nil {
		return err
	}
	if err := d.removeLeftovers(ctx, all); err != nil {
		return err
	}
	checked, err := d.checkAnew(ctx)
	if err != nil {
		return err
	}
	if d.report.Findings = checked.findings(); !checked.Fit {
		checked.show(d.s.out)
		return d.refuse("the cluster fails check")
	}
	view := checked.Clusters[0].view
	d.canary.source, d.clockAhead = view.judgement, view.clockAhead
	for _, worker := range d.workers {
		node, err := (&maintenance{s: d.s, worker: worker.name}).readWorker(ctx)
		if err != nil {
			return err
		}
		if objection := objectionTo(node, time.Now().Add(d.clockAhead)); objection != "" {
			return d.refuse(objection)
		}
	}
	var classes storagev1.StorageClassList
	if err := d.s.List(ctx, &classes); err != nil {
		return fmt.Errorf("listing StorageClasses: %w", err)
	}
	if d.storageClass, err = canaryClass(classes.Items, d.cluster.Status.UUID, d.class); err != nil {
		return err
	}
	d.showPlan()
	return d.confirm(ctx, "Run the drill?")
}

func (d *drill) confirm(ctx context.Context, question string) error {
	return (&nodeOptions{yes: d.yes}).confirm(ctx, d.s, question)
}

func (d *drill) refuse(reason string) error {
	d.report.Failures = []string{reason}
	d.s.out.Line(screen.Bad.Of("Refused:"), plain(reason))
	return errBlocked
}

// findWorkers plans for the named workers, or else for all. It returns the names of all.
func (d *drill) findWorkers(ctx context.Context, names []string) (all []string, _ error) {
	clusters, err := d.s.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	if len(clusters) > 1 {
		return nil, fmt.Errorf("a drill is for one cluster, and %d are in view; choose with --storage-cluster and -n", len(clusters))
	}
	d.cluster, d.touched, d.s.Cluster = &clusters[0], clusters, ""
	everywhere, err := d.s.AllClusters(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := d.s.Nodes(ctx, everywhere)
	if err != nil {
		return nil, err
	}
	clustersOn, nodeOn := map[string][]v1alpha1.StorageCluster{}, map[string]string{}
	for _, node := range nodes {
		if worker := node.Spec.WorkerNode; node.Status.UUID != "" && !topology.Retired(node.StorageNode) {
			clustersOn[worker] = withCluster(clustersOn[worker], *node.Cluster)
			if node.Cluster.UID == d.cluster.UID && !slices.Contains(all, worker) {
				all, nodeOn[worker] = append(all, worker), node.Status.UUID
			}
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no storage workers yet; see `kubectl ballast check`", d.cluster.Name)
	}
	var chosen []string
	for _, name := range names {
		worker, err := kube.FindWorker(all, name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, worker)
	}
	for _, worker := range all {
		if len(chosen) == 0 || slices.Contains(chosen, worker) {
			d.workers = append(d.workers, plannedWorker{worker, nodeOn[worker], clustersOn[worker]})
			for _, cluster := range clustersOn[worker] {
				d.touched = withCluster(d.touched, cluster)
			}
		}
	}
	return all, nil
}

func withCluster(clusters []v1alpha1.StorageCluster, cluster v1alpha1.StorageCluster) []v1alpha1.StorageCluster {
	if slices.ContainsFunc(clusters, func(c v1alpha1.StorageCluster) bool { return c.UID == cluster.UID }) {
		return clusters
	}
	return append(clusters, cluster)
}

// objectionTo says why a drill must leave a worker alone although its cluster may pass check, or returns "".
func objectionTo(worker *corev1.Node, now time.Time) string {
	if disruption.AskedForGood(worker) || disruption.AskedUntil(worker).After(now) {
		return fmt.Sprintf("somebody else is asking for %s; wait until that maintenance is over", worker.Name)
	}
	return dangerOn(worker, now)
}

// dangerOn says why a drill's request for a worker would do harm, or returns "".
func dangerOn(worker *corev1.Node, now time.Time) string {
	switch override, _ := disruption.OverrideIn(worker.Annotations, now); {
	case disruption.Cordoned(worker):
		return fmt.Sprintf("%[1]s is cordoned, so its storage would not start again; run: kubectl uncordon %[1]s", worker.Name)
	case override != nil:
		return fmt.Sprintf("an override would let %[1]s pass the safety budget; run: kubectl ballast override %[1]s --clear", worker.Name)
	}
	return ""
}

// canaryClass picks a StorageClass whose volumes are on the cluster, and are deleted with their PVC.
func canaryClass(classes []storagev1.StorageClass, clusterUUID, wanted string) (string, error) {
	var usable []string
	for _, class := range classes {
		deletes := ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete) == corev1.PersistentVolumeReclaimDelete
		if class.Provisioner == v1alpha1.CSIDriver && strings.EqualFold(class.Parameters["cluster_id"], clusterUUID) && deletes {
			usable = append(usable, class.Name)
		}
	}
	switch {
	case len(usable) == 0:
		return "", errors.New("no StorageClass provisions volumes on this cluster with reclaimPolicy Delete; create a StoragePool")
	case wanted == "":
		return slices.Min(usable), nil
	case !slices.Contains(usable, wanted):
		return "", fmt.Errorf("--storage-class %q is not one of this cluster's with reclaimPolicy Delete; use %s", wanted, prose.List(usable))
	}
	return wanted, nil
}

// lifetime is the longest that the drill can take. The writer then ends by itself.
func (d *drill) lifetime() time.Duration {
	return settleTimeout + time.Duration(len(d.workers))*(2*d.timeout+d.hold+canarySilence)
}

// volumeBytes has room for a lifetime of writes and for the filesystem, in whole GiB.
func (d *drill) volumeBytes() int64 {
	const gib = 1 << 30
	written := int64(d.lifetime()/canary.Pace) * canary.BlockSize
	return (written*3/2/gib + 1) * gib
}

func (d *drill) showPlan() {
	to, names := d.s.out, make([]string, len(d.workers))
	for i, worker := range d.workers {
		names[i] = worker.name
	}
	to.Line(screen.Bold.Sprintf("%s/%s", d.cluster.Namespace, d.cluster.Name), plain("passes check. The drill will:"))
	for i, step := range []string{
		fmt.Sprintf("create a canary volume of %s in StorageClass %s, and a pod that writes to it", size(d.volumeBytes()), d.storageClass),
		fmt.Sprintf("stop the storage on each of these workers in turn, for %s, and wait until it is back in sync: %s",
			d.hold, strings.Join(names, ", ")),
		"read everything back, and delete the canary",
	} {
		to.Item(screen.Plain.Sprintf("  %d. ", i+1), plain(step))
	}
	to.Printf("No pod is evicted. Volumes fail over as in real maintenance, and meanwhile the cluster can lose one host fewer.")
	for _, other := range d.touched[1:] {
		d.s.warn("the storage of %s/%s on those workers stops too", other.Namespace, other.Name)
	}
	for _, f := range d.report.Findings {
		d.s.warn("%s", f.Cause)
	}
}
