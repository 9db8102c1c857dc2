package migration

import (
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/pathjob"
)

// adviseDriverRestart is for the workers that were asked to connect a migration's new paths. The CSI
// driver expects the highest number of paths that it has ever seen for a subsystem, and a safe cutover
// needs the old and the new ones at once. From then on its one repair loop spends 5 seconds a pass on
// that volume, until it restarts.
//
// The advice goes on the cluster, since it outlasts the migration, which an evacuation deletes.
func (p *pass) adviseDriverRestart(jobs []v1alpha1.ValidationJob) {
	if p.cluster == nil || operation.IsStandIn(p.cluster) {
		return
	}
	for _, job := range jobs {
		p.Events.EmitForWorker(operation.Event{Warning: true, Reason: v1alpha1.EventRestartCSINode, Message: fmt.Sprintf(
			"the CSI driver on %s may now take moved volumes for degraded, which slows its repair of all others; "+
				"%d s after the last migration, delete the simplyblock-csi-node pod there, which interrupts no I/O",
			job.Node, 2*pathjob.CtrlLossSeconds)}, p.cluster, job.Node)
	}
}
