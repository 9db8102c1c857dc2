package restore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// An online volume is not necessarily full. It is online and empty just after the backend has created it, and the
// backend also sets it online whenever it sets up a standby for it.

// fill has the backend copy the backup into a new volume, and returns nil once that holds all the data.
func (s *restoreScope) fill(ctx context.Context) error {
	cluster, err := s.cluster(ctx)
	if err != nil {
		return err
	}
	if s.status.RestoredLvolID == "" {
		if err := s.requestRestore(ctx, cluster); err != nil {
			return s.limitForeignWait(err)
		}
	}
	volume, err := s.volume(ctx)
	if err != nil {
		return err
	}
	if volume.RestoreFailed {
		return s.failUnreadable(ctx, cluster, volume)
	}
	var away []storage.Node
	if s.status.ServingNodes == nil || volume.Ready {
		state, err := s.Observer.Read(ctx, cluster, observer.Nodes)
		if err != nil {
			return status.Unreadable(err)
		}
		if s.status.ServingNodes == nil {
			s.status.ServingNodes = servingNodes(state, volume)
		}
		if why := whyOnlineEarly(state, volume, s.status.ServingNodes, s.requestedAt()); volume.Ready && why != "" {
			return s.startOver(volume, why)
		}
		away = state.NodesWhere(func(n storage.Node) bool {
			return slices.Contains(s.status.ServingNodes, n.ID) && n.Status != storage.NodeOnline
		})
	}
	if !volume.Ready {
		return s.copying()
	}
	task, _ := s.task(ctx, volume)
	switch judgeOnline(task, len(away) > 0) {
	case copyRunning:
		return s.copying()
	case copyFailed:
		return s.failUnreadable(ctx, cluster, volume)
	case copyInDoubt:
		return status.Blocked("waiting to learn whether the volume is full", fmt.Sprintf("the backend does not list the restore's task, "+
			"and node %s, whose restart could have set the volume online early, is %s; start it", away[0], away[0].Status))
	case copyComplete:
	}
	if err := s.checkChainUnchanged(ctx, cluster); err != nil {
		return err
	}
	return s.noteOutcome(ctx, cluster, true)
}

type copyState int

const (
	copyComplete copyState = iota
	copyRunning
	copyFailed
	copyInDoubt
)

// judgeOnline says how the copy into a volume stands that the backend shows as online. The task is zero if it is not listed. A standby
// whose restart failed late has set the volume online and shows no uptime, so while one is away only the task can tell.
func judgeOnline(task storage.Task, standbyAway bool) copyState {
	switch listed := task.Kind != ""; {
	case listed && !task.Done:
		return copyRunning
	case listed && !task.Restored():
		return copyFailed
	case !listed && standbyAway:
		return copyInDoubt
	}
	return copyComplete
}

// failUnreadable deals with a copy that has failed.
func (s *restoreScope) failUnreadable(ctx context.Context, cluster *v1alpha1.StorageCluster, volume storage.Volume) error {
	state, err := s.Observer.Read(ctx, cluster, observer.Nodes)
	if err != nil {
		return status.Unreadable(err)
	}
	// The backend also gives up for reasons that say nothing about the backup.
	switch node, _ := state.Node(volume.NodeID); {
	case state.OnlineAfter(node, s.requestedAt()):
		return s.startOver(volume, fmt.Sprintf("node %s restarted during the copy", node))
	case node.Status != storage.NodeOnline:
		return status.Failed("node %s is %s, so the backend gave the copy up; make a new BackupRestore", node, node.Status)
	}
	if task, listed := s.task(ctx, volume); !task.GaveUp() && (listed || time.Since(s.requestedAt()) < backupchain.TransferTimeout) {
		if err := s.noteOutcome(ctx, cluster, false); err != nil {
			return err
		}
	}
	return status.Failed("the backend could not restore backup %s: an object of its chain is damaged or missing, "+
		"or the S3 store cannot be reached; see its restore task with a Task object", s.status.BackupID)
}

// noteOutcome tells the backup's BackupChain whether the backend could read it back.
func (s *restoreScope) noteOutcome(ctx context.Context, cluster *v1alpha1.StorageCluster, succeeded bool) error {
	if backupchain.ForeignSource(s.status) != "" {
		return nil
	}
	listing, err := s.catalog.Recent(ctx, cluster)
	if err != nil {
		return err
	}
	record, listed := listing.Backup(s.status.BackupID)
	if !listed {
		return backupchain.AwaitListed(ctx, s.Env, s.backend, cluster, s.status.BackupID, nil)
	}
	return backupchain.Record(ctx, s.Env, cluster, record.VolumeID, func(chain *v1alpha1.BackupChainStatus) {
		backupchain.NoteRestore(chain, record.ID, record.Number, succeeded)
	})
}

// copying is the wait for the copy. It is stalled once the backend's own timeout has passed.
func (s *restoreScope) copying() error {
	wait := status.Progressing("copying backup %s from S3", s.restore.Spec.BackupRef.Name)
	overdue := time.Since(s.requestedAt()) > backupchain.TransferTimeout
	if overdue {
		wait.Message += "; the backend should have ended it by now, and may have lost its task; make a new BackupRestore"
	}
	return wait.StalledIf(overdue)
}

// requestedAt returns when the copy was last requested.
func (s *restoreScope) requestedAt() time.Time {
	if s.status.Request == nil {
		return inheritedRequestTime(s.restore)
	}
	return s.status.Request.SentAt.Time
}

// servingNodes returns the volume's node and its standbys, whether or not the volume is marked highly available. One
// node too many costs a repeated copy at worst, and one too few could hand over a partial volume.
func servingNodes(state *storage.State, volume storage.Volume) []string {
	volume.HA = true
	return state.Holders(volume)
}

// whyOnlineEarly says what may have set the volume online before it was full, or returns "".
func whyOnlineEarly(state *storage.State, volume storage.Volume, servedBy []string, since time.Time) string {
	if !slices.Equal(servingNodes(state, volume), servedBy) {
		return "the volume got another standby during the copy"
	}
	for _, id := range servedBy {
		if node, _ := state.Node(id); node.Status == storage.NodeInRestart || state.OnlineAfter(node, since) {
			return fmt.Sprintf("node %s restarted during the copy", node)
		}
	}
	return ""
}

// startOver gives up a volume that may lack data. The next request deletes it first.
func (s *restoreScope) startOver(volume storage.Volume, why string) error {
	s.status.DiscardedLvolID, s.status.RestoredLvolID, s.status.ServingNodes = volume.ID, "", nil
	message := "beginning again, since the volume may lack data: " + why
	s.writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventRestoreRepeated, Message: message})
	return status.Progressing("%s", message)
}

// checkChainUnchanged fails a restore whose backups changed while it read them. The backend does not lock them.
func (s *restoreScope) checkChainUnchanged(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	chain, err := s.readChain(ctx, cluster)
	if err != nil {
		return err
	}
	shortened := s.status.ChainLength > 0 && len(chain) != int(s.status.ChainLength)
	if shortened || slices.ContainsFunc(chain, incomplete) {
		return status.Failed("the backend merged a backup of the chain during the copy, so the volume may lack data; " +
			"make a new BackupRestore")
	}
	return nil
}

func incomplete(record storage.Backup) bool { return record.Status != storage.BackupCompleted }
