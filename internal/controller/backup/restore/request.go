package restore

import (
	"context"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// requestRestore asks the backend for the restore, and returns nil once that is known to have begun filling a volume.
// A repeat is safe, since the backend refuses a second volume of one name.
func (p *pass) requestRestore(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	// Stop any merge of the volume's backups. The chain controller checks for restores between creating this policy
	// and attaching it, and this restore is already saved as InProgress. So one of the two always sees the other.
	merge := backupchain.MergePolicy(p.status.SourceLvolID)
	if err := backupchain.DeletePolicies(ctx, p.backend, p.status.ClusterUUID, merge); err != nil {
		return status.Unreadable(err)
	}
	switch volume, err := p.findVolume(ctx); {
	case err != nil:
		return err
	case volume.ID != "":
		return p.adopt(ctx, volume)
	}
	if call := p.status.Request; call != nil && call.Error != "" && p.Timing.UntilDue(call) > 0 {
		return p.requestPending()
	}
	chain, err := p.readChain(ctx, cluster)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(chain, func(record storage.Backup) bool { return record.Status == storage.BackupMerged }) {
		return status.Failed("the backend is part of the way through merging the backups that this one builds on; " +
			"make a new BackupRestore once the volume's BackupChain has no foldAge")
	}
	if slices.ContainsFunc(chain, incomplete) {
		return status.Blocked("waiting for the backend", "it is merging a backup that this one builds on")
	}
	state, err := p.Observer.Read(ctx, cluster, observer.Nodes)
	if err != nil {
		return status.Unreadable(err)
	}
	node, err := targetNode(state, p.restore.Spec.TargetNode, chain[0].NodeID)
	if err != nil {
		return err
	}
	p.status.ChainLength = int32(len(chain))
	err = operation.Send(ctx, "restore request", &p.status.Request, p.writer.Save, func(ctx context.Context) (err error) {
		p.status.RestoredLvolID, err = p.backend.RestoreBackup(ctx, p.status.ClusterUUID, simplyblock.Restore{
			BackupID: p.status.BackupID, VolumeName: manifest.RestoredName(p.restore), PoolID: p.status.PoolUUID, NodeID: node,
		})
		return err
	})
	if err != nil || p.status.RestoredLvolID != "" {
		return err
	}
	return p.requestPending()
}

// requestPending describes a request that was refused, or got no answer.
func (p *pass) requestPending() error {
	if call := p.status.Request; call.Refused {
		return status.Blocked("the restore was refused, and is asked for again", call.Error)
	}
	return status.Progressing("%s", p.Timing.Describe(p.status.Request, "restore"))
}

// adopt takes over a volume whose reply was lost, but only on evidence that the backend began to fill it.
func (p *pass) adopt(ctx context.Context, volume storage.Volume) error {
	switch {
	case volume.ID == p.status.DiscardedLvolID || volume.Deleting:
		return p.deleteDiscarded(ctx, volume)
	case volume.Restoring || volume.RestoreFailed || p.hasTask(ctx, volume):
		p.status.RestoredLvolID = volume.ID
		return nil
	case !volume.Ready || p.Timing.InFlight(p.status.Request):
		return status.Progressing("waiting for the backend to begin the copy")
	}
	return p.startOver(volume, "the request got no answer, and nothing shows that the backend began the copy")
}

func (p *pass) hasTask(ctx context.Context, volume storage.Volume) bool {
	_, listed := p.task(ctx, volume)
	return listed
}

// task finds the task that fills a volume, unless the backend cannot list its tasks, which is common.
func (p *pass) task(ctx context.Context, volume storage.Volume) (storage.Task, bool) {
	tasks, _ := p.backend.Tasks(ctx, p.status.ClusterUUID)
	for _, task := range tasks {
		if task.Kind == storage.TaskRestore && task.VolumeID == volume.ID && !task.Canceled {
			return task, true
		}
	}
	return storage.Task{}, false
}

// deleteDiscarded deletes the volume of an attempt that was given up, and waits until it is gone.
func (p *pass) deleteDiscarded(ctx context.Context, volume storage.Volume) error {
	const message = "deleting a volume that may lack data, to begin again"
	if volume.Deleting {
		return status.Progressing(message)
	}
	return backupchain.AwaitDeletion(message, p.backend.DeleteVolume(ctx, p.status.ClusterUUID, p.status.PoolUUID, volume.ID))
}
