package restore

import (
	"cmp"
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
func (s *restoreScope) requestRestore(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	// Stop any merge of the volume's backups. The chain controller checks for restores between creating this policy
	// and attaching it, and this restore is already saved as InProgress. So one of the two always sees the other.
	holder, merge := cmp.Or(s.holderOfChain(ctx), s.status.ClusterUUID), backupchain.MergePolicy(s.status.SourceLvolID)
	if err := backupchain.DeletePolicies(ctx, s.backend, holder, merge); err != nil {
		return status.Unreadable(err)
	}
	switch volume, err := s.findVolume(ctx); {
	case err != nil:
		return err
	case volume.ID != "":
		return s.adopt(ctx, volume)
	}
	if call := s.status.Request; call != nil && call.Error != "" && s.Timing.UntilDue(call) > 0 {
		return s.requestPending()
	}
	foreign := backupchain.ForeignSource(s.status)
	if err := cmp.Or(
		backupchain.YieldToExpansion(ctx, s.Env, cluster, s.restore),
		backupchain.AwaitSource(ctx, s.Client, cluster, foreign),
	); err != nil {
		return err
	}
	chain, err := s.readChain(ctx, cluster)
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
	state, err := s.Observer.Read(ctx, cluster, observer.Nodes)
	if err != nil {
		return status.Unreadable(err)
	}
	node, err := targetNode(state, s.restore.Spec.TargetNode, chain[0].NodeID)
	if err != nil {
		return err
	}
	// A switch passes over a node that is not online, which would then read the wrong bucket.
	if target, _ := state.Node(node); foreign != "" && target.Status != storage.NodeOnline {
		return status.Blocked("waiting for the volume's node", "it is not online")
	}
	id, err := s.ensureRecords(ctx, cluster, chain)
	if err != nil {
		return err
	}
	s.status.ChainLength = int32(len(chain))
	err = operation.Send(ctx, s.Timing, "restore request", &s.status.Request, s.writer.Save, func(ctx context.Context) (err error) {
		if err := s.turnToBucket(ctx, cluster); err != nil {
			return err
		}
		s.status.RestoredLvolID, err = s.backend.RestoreBackup(ctx, s.status.ClusterUUID, simplyblock.Restore{
			BackupID: id, VolumeName: manifest.RestoredName(s.restore), PoolID: s.status.PoolUUID, NodeID: node,
		})
		return err
	})
	if err != nil || s.status.RestoredLvolID != "" {
		return err
	}
	return s.requestPending()
}

// requestPending describes a request that was refused, or got no answer.
func (s *restoreScope) requestPending() error {
	if call := s.status.Request; call.Refused {
		return status.Blocked("the restore was refused, and is asked for again", call.Error)
	}
	return status.Progressing("%s", s.Timing.Describe(s.status.Request, "restore"))
}

// adopt takes over a volume whose reply was lost, but only on evidence that the backend began to fill it.
func (s *restoreScope) adopt(ctx context.Context, volume storage.Volume) error {
	switch {
	case volume.ID == s.status.DiscardedLvolID || volume.Deleting:
		return s.deleteDiscarded(ctx, volume)
	case volume.Restoring || volume.RestoreFailed || s.hasTask(ctx, volume):
		s.status.RestoredLvolID = volume.ID
		return nil
	case !volume.Ready || s.Timing.InFlight(s.status.Request):
		return status.Progressing("waiting for the backend to begin the copy")
	}
	return s.startOver(volume, "the request got no answer, and nothing shows that the backend began the copy")
}

func (s *restoreScope) hasTask(ctx context.Context, volume storage.Volume) bool {
	_, listed := s.task(ctx, volume)
	return listed
}

// task finds the task that fills a volume, unless the backend cannot list its tasks, which is common.
func (s *restoreScope) task(ctx context.Context, volume storage.Volume) (storage.Task, bool) {
	tasks, _ := s.backend.Tasks(ctx, s.status.ClusterUUID)
	for _, task := range tasks {
		if task.Kind == storage.TaskRestore && task.VolumeID == volume.ID && !task.Canceled {
			return task, true
		}
	}
	return storage.Task{}, false
}

// deleteDiscarded deletes the volume of an attempt that was given up, and waits until it is gone.
func (s *restoreScope) deleteDiscarded(ctx context.Context, volume storage.Volume) error {
	const message = "deleting a volume that may lack data, to begin again"
	if volume.Deleting {
		return status.Progressing(message)
	}
	return backupchain.AwaitDeletion(message, s.backend.DeleteVolume(ctx, s.status.ClusterUUID, s.status.PoolUUID, volume.ID))
}
