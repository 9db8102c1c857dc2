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
	"github.com/ballast-storage/ballast/internal/storage"
)

// requestRestore asks the backend for the restore, and returns nil once that is known to have begun filling a volume.
// A repeat is safe, since the backend refuses a second volume of one name.
func (p *pass) requestRestore(ctx context.Context, cluster *v1alpha1.StorageCluster) (*operation.Wait, error) {
	// Stop any merge of the volume's backups. The chain controller checks for restores between creating this policy
	// and attaching it, and this restore is already saved as InProgress. So one of the two always sees the other.
	merge := backupchain.MergePolicy(p.status.SourceLvolID)
	if err := backupchain.DeletePolicies(ctx, p.Backend, p.status.ClusterUUID, merge); err != nil {
		return nil, operation.Unreadable(err)
	}
	switch volume, err := p.findVolume(ctx); {
	case err != nil:
		return nil, err
	case volume.ID != "":
		return p.adopt(ctx, volume)
	}
	if call := p.status.Request; call != nil && call.Error != "" && p.Timing.UntilDue(call) > 0 {
		return p.requestPending(), nil
	}
	chain, wait, err := p.readChain(ctx, cluster)
	if wait != nil || err != nil {
		return wait, err
	}
	if slices.ContainsFunc(chain, func(record storage.Backup) bool { return record.Status == storage.BackupMerged }) {
		return nil, operation.Fail("the backend is part of the way through merging the backups that this one builds on; " +
			"make a new BackupRestore once the volume's BackupChain has no foldAge")
	}
	if slices.ContainsFunc(chain, incomplete) {
		return operation.Blocked("waiting for the backend", "it is merging a backup that this one builds on"), nil
	}
	state, err := p.Observer.Read(ctx, cluster, observer.Nodes)
	if err != nil {
		return nil, operation.Unreadable(err)
	}
	node, err := targetNode(state, p.restore.Spec.TargetNode, chain[0].NodeID)
	if err != nil {
		return nil, err
	}
	p.status.ChainLength = int32(len(chain))
	err = operation.Send(ctx, "restore request", &p.status.Request, p.save, func(ctx context.Context) (err error) {
		p.status.RestoredLvolID, err = p.Backend.RestoreBackup(ctx, p.status.ClusterUUID, simplyblock.Restore{
			BackupID: p.status.BackupID, VolumeName: manifest.RestoredName(p.restore), PoolID: p.status.PoolUUID, NodeID: node,
		})
		return err
	})
	if err != nil || p.status.RestoredLvolID != "" {
		return nil, err
	}
	return p.requestPending(), nil
}

// requestPending describes a request that was refused, or got no answer.
func (p *pass) requestPending() *operation.Wait {
	if call := p.status.Request; call.Refused {
		return operation.Blocked("the restore was refused, and is asked for again", call.Error)
	}
	return operation.Waiting("%s", p.Timing.Describe(p.status.Request, "restore"))
}

// adopt takes over a volume whose reply was lost, but only on evidence that the backend began to fill it.
func (p *pass) adopt(ctx context.Context, volume storage.Volume) (*operation.Wait, error) {
	switch {
	case volume.ID == p.status.DiscardedLvolID || volume.Deleting:
		return p.deleteDiscarded(ctx, volume)
	case volume.Restoring || volume.RestoreFailed || p.hasTask(ctx, volume):
		p.status.RestoredLvolID = volume.ID
		return nil, nil
	case !volume.Ready || p.Timing.InFlight(p.status.Request):
		return operation.Waiting("waiting for the backend to begin the copy"), nil
	}
	return p.startOver(volume, "the request got no answer, and nothing shows that the backend began the copy"), nil
}

func (p *pass) hasTask(ctx context.Context, volume storage.Volume) bool {
	_, listed := p.task(ctx, volume)
	return listed
}

// task finds the task that fills a volume, unless the backend cannot list its tasks, which is common.
func (p *pass) task(ctx context.Context, volume storage.Volume) (storage.Task, bool) {
	tasks, _ := p.Backend.Tasks(ctx, p.status.ClusterUUID)
	for _, task := range tasks {
		if task.Kind == storage.TaskRestore && task.VolumeID == volume.ID && !task.Canceled {
			return task, true
		}
	}
	return storage.Task{}, false
}

func (p *pass) deleteDiscarded(ctx context.Context, volume storage.Volume) (*operation.Wait, error) {
	const message = "deleting a volume that may lack data, to begin again"
	if volume.Deleting {
		return operation.Waiting(message), nil
	}
	err := p.Backend.DeleteVolume(ctx, p.status.ClusterUUID, p.status.PoolUUID, volume.ID)
	if simplyblock.IsRefused(err) {
		return operation.Blocked(message, err.Error()), nil
	}
	return operation.Waiting(message), operation.Unreadable(err)
}
