package migration

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// adviceInterval is the least time between two warnings about one worker. It is shorter than the wait that the warning
// asks for, so that a migration which ends after the driver's restart always brings a new one.
const adviceInterval = pathjob.CtrlLossSeconds * time.Second

// adviseDriverRestart emits a warning for each worker that was asked to connect a migration's new paths. The CSI
// driver expects the highest number of paths that it has ever seen for a subsystem, and a safe cutover needs the old
// and the new ones at once. From then on the driver's one repair loop spends 5 seconds on that volume in each round,
// until it restarts.
//
// The warning goes on the StorageCluster, since an evacuation deletes its migrations.
func (r *Reconciler) adviseDriverRestart(cluster *v1alpha1.StorageCluster, jobs []v1alpha1.ValidationJob) {
	if cluster == nil || operation.IsPlaceholder(cluster) {
		return
	}
	for _, job := range jobs {
		key := string(cluster.UID) + "/" + job.Node
		if _, recently := r.advised.Get(key); recently || job.JobName == "" {
			continue
		}
		r.advised.Set(key, true, adviceInterval)
		message := fmt.Sprintf("the CSI driver on %s may now take moved volumes for degraded, which slows its repair "+
			"of all others; %d s after the last migration, delete the simplyblock-csi-node pod there, "+
			"which interrupts no I/O", job.Node, 2*pathjob.CtrlLossSeconds)
		r.Events.EmitAbout(status.Event{Warning: true, Reason: v1alpha1.EventRestartCSINode, Message: message},
			cluster, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: job.Node}})
	}
}
