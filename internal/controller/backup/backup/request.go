package backup

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// The backend numbers a backup by looking for the highest number, and saves it later, without a lock.
// Requests that overlap get the same number, and then overwrite each other in S3. So a cluster gets
// one request at a time, and one that had no answer counts as running until its outcome is known.

// unansweredRequests holds, by the UID of its StorageBackup, when each request without an answer was sent. It is nil
// until it has been loaded from the StorageBackups, where an earlier process may have left some.
type unansweredRequests = map[types.UID]time.Time

// requestGate lets one cluster's requests through one at a time.
type requestGate = backupchain.Guarded[unansweredRequests]

// requestBackup asks the backend to back the snapshot up, one request at a time in each cluster.
func (s *backupScope) requestBackup(ctx context.Context) error {
	if s.status.BackupID != "" {
		return nil
	}
	repeat := s.status.UnansweredAt != nil
	if !repeat {
		if err := cmp.Or(backupchain.YieldToExpansion(ctx, s.Env, s.cluster, s.backup), s.awaitOwnBucket(ctx)); err != nil {
			return err
		}
	}
	gate := s.gates.For(s.status.ClusterUUID)
	if err := gate.Lock(ctx); err != nil {
		return err
	}
	defer gate.Unlock()
	if err := s.loadUnanswered(ctx, gate); err != nil {
		return err
	}
	for uid, sent := range gate.Value {
		if uid != s.backup.UID && backupchain.MayStillRun(s.Timing, sent) {
			return status.Progressing("waiting for the outcome of another backup's request, which got no answer; " +
				"two at once could overwrite each other")
		}
	}

	if !repeat {
		if err := s.awaitUploadTurn(ctx); err != nil {
			return err
		}
	}
	earlier := s.status.UnansweredAt
	s.status.UnansweredAt = new(operation.Now())
	var id string
	answer, err := operation.RecordThenSend(ctx, "backup request", s.clearTheWay, func(ctx context.Context) (err error) {
		id, err = s.backend.CreateBackup(ctx, s.status.ClusterUUID, s.status.SnapshotID)
		return err
	})
	if err != nil {
		s.status.UnansweredAt = earlier // Nothing was sent.
		return err
	}
	err = s.readAnswer(ctx, id, answer)
	earlierRuns := earlier != nil && s.earlierRequestRuns(answer)
	switch {
	case s.status.BackupID != "":
		s.noteUnanswered(gate, nil)
	case status.HasReason(err, v1alpha1.ReasonBlocked) && !earlierRuns:
		// The refusal of a repeat says nothing of the request before it.
		s.noteUnanswered(gate, earlier)
	default:
		s.noteUnanswered(gate, new(operation.Now()))
	}
	return err
}

// awaitOwnBucket waits while the cluster is turned to another's bucket, as far as the cache knows.
func (s *backupScope) awaitOwnBucket(ctx context.Context) error {
	return backupchain.AwaitSource(ctx, s.Client, s.cluster, "")
}

// clearTheWay saves that a request is about to be sent, and then removes what it must not meet. The controllers that begin a merge
// or turn to another bucket look for such a request after saving their own intent, so one of the two always sees the other.
func (s *backupScope) clearTheWay(ctx context.Context) error {
	if err := s.writer.Save(ctx); err != nil {
		return err
	}
	if err := backupchain.AwaitSource(ctx, s.Live, s.cluster, ""); err != nil {
		return err
	}
	// A merge leaves a fixed number of backups, so with one more it would take one that is meant to stay.
	return status.Unreadable(backupchain.DeletePolicies(ctx, s.backend, s.status.ClusterUUID, backupchain.MergePolicy(s.status.LvolID)))
}

// readAnswer stores the backup's ID from the answer to a request. A refusal becomes a wait with the reason Blocked. A repeat is safe: the
// backend turns it down while it works on the same snapshot, and afterwards says that the snapshot has a backup.
func (s *backupScope) readAnswer(ctx context.Context, id string, answer error) error {
	if simplyblock.IsRepeat(answer) {
		made, err := s.findBackup(ctx, func(b storage.Backup) bool { return b.SnapshotID == s.status.SnapshotID })
		s.status.BackupID = made.ID
		if err != nil || made.ID != "" {
			return err
		}
	}
	if simplyblock.IsRefused(answer) {
		return status.Blocked("the backup was refused, and is asked for again", answer.Error())
	}
	s.status.BackupID = id
	return status.Unreadable(answer)
}

// earlierRequestRuns reports whether a repeat was refused because the request before it is still at work. The
// backend says the same for ever if it died in that request, so it is believed only for the stall time.
func (s *backupScope) earlierRequestRuns(refusal error) bool {
	return simplyblock.IsPreparing(refusal) && time.Since(s.status.StartedAt.Time) < s.Timing.Stall
}

// noteUnanswered stores when this backup's unanswered request was sent, or with nil that none is running. The caller
// holds the gate's lock.
func (s *backupScope) noteUnanswered(gate *requestGate, sent *metav1.MicroTime) {
	s.status.UnansweredAt = sent
	if sent == nil {
		delete(gate.Value, s.backup.UID)
	} else {
		gate.Value[s.backup.UID] = sent.Time
	}
}

// loadUnanswered fills the gate from the StorageBackups, once for each process.
func (s *backupScope) loadUnanswered(ctx context.Context, gate *requestGate) error {
	if gate.Value != nil {
		return nil
	}
	var list v1alpha1.StorageBackupList
	if err := s.Live.List(ctx, &list); err != nil {
		return fmt.Errorf("listing the backups: %w", err)
	}
	gate.Value = map[types.UID]time.Time{}
	for i := range list.Items {
		if st := &list.Items[i].Status; st.ClusterUUID == s.status.ClusterUUID && st.UnansweredAt != nil {
			gate.Value[list.Items[i].UID] = st.UnansweredAt.Time
		}
	}
	return nil
}

// awaitOutcome keeps a deleted object while it is the only record of a request that may be running.
func (s *backupScope) awaitOutcome(ctx context.Context) error {
	if s.status.UnansweredAt == nil {
		return nil
	}
	if s.status.BackupID == "" && backupchain.MayStillRun(s.Timing, s.status.UnansweredAt.Time) {
		return status.Blocked("waiting for the outcome of the request for this backup",
			fmt.Sprintf("it got no answer, and counts as running for up to %s", backupchain.UnansweredRetries*s.Timing.Retry))
	}
	gate := s.gates.For(s.status.ClusterUUID)
	if err := gate.Lock(ctx); err != nil {
		return err
	}
	defer gate.Unlock()
	s.noteUnanswered(gate, nil)
	return nil
}
