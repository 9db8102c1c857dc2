package migration

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// adviceInterval is the least time between two warnings about one worker. It is shorter than the wait that the warning
// asks for, so that a migration which ends after the driver's restart always brings a new one.
const adviceInterval = pathjob.CtrlLossSeconds * time.Second

// adviseDriverRestart warns of the workers that were asked to connect a migration's new paths. The CSI
// driver expects the highest number of paths that it has ever seen for a subsystem, and a safe cutover needs the old
// and the new ones at once. From then on the driver's one repair loop spends 5 seconds on that volume in each round,
// until it restarts.
//
// The warning goes on the StorageCluster, since an evacuation deletes its migrations. It also names the workers of those that
// are still running, so that a wave of migrations brings one warning.
func (r *Reconciler) adviseDriverRestart(ctx context.Context, cluster *v1alpha1.StorageCluster, jobs []v1alpha1.ValidationJob) {
	if cluster == nil || operation.IsPlaceholder(cluster) {
		return
	}
	workers := r.takeUnadvised(cluster, jobs)
	if len(workers) == 0 {
		return
	}
	var others v1alpha1.VolumeMigrationList
	// Without this list, each of the others still gives its own warning when it ends.
	_ = r.Client.List(ctx, &others, client.InNamespace(cluster.Namespace), kinds.Unfinished, client.UnsafeDisableDeepCopy)
	for i := range others.Items {
		if other := &others.Items[i]; other.Status.ClusterUUID == cluster.Status.UUID {
			workers = append(workers, r.takeUnadvised(cluster, other.Status.ValidationJobs)...)
		}
	}
	for some := range slices.Chunk(workers, prose.MaxListed) {
		message := fmt.Sprintf("the CSI driver on %s may now take moved volumes for degraded, which slows its repair "+
			"of all others; %d s after the last migration, delete the simplyblock-csi-node pod there, "+
			"which interrupts no I/O", prose.List(some), 2*pathjob.CtrlLossSeconds)
		r.Events.EmitAbout(status.Event{Warning: true, Reason: v1alpha1.EventRestartCSINode, Message: message},
			cluster, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: some[0]}})
	}
}

// takeUnadvised returns the Jobs' workers that no recent warning has named, and counts them as named.
func (r *Reconciler) takeUnadvised(cluster *v1alpha1.StorageCluster, jobs []v1alpha1.ValidationJob) (workers []string) {
	for _, job := range jobs {
		key := string(cluster.UID) + "/" + job.Node
		if _, recently := r.advised.Get(key); !recently && job.JobName != "" {
			r.advised.Set(key, true, adviceInterval)
			workers = append(workers, job.Node)
		}
	}
	return workers
}
