package migration

import (
	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/pathjob"
	"github.com/ballast-storage/ballast/internal/storage"
)

// adviseDriverRestart is for a migration that ends. The CSI driver expects the highest number of
// paths that it has ever seen for a subsystem, and a safe cutover needs the old and the new ones at
// once. From then on its one repair loop spends 5 seconds a pass on that volume, until it restarts.
func (p *pass) adviseDriverRestart() {
	var workers []string
	for _, job := range p.m.Status.ValidationJobs {
		workers = append(workers, job.Node)
	}
	if len(workers) == 0 {
		return
	}
	p.notify(true, v1alpha1.EventRestartCSINode, "the CSI driver on %s may now take the volume for degraded, which slows "+
		"its repair of all others; %d s after the last migration, delete the simplyblock-csi-node pod there, "+
		"which interrupts no I/O",
		storage.List(workers), 2*pathjob.CtrlLossSeconds)
}
