package backup

import (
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

// unansweredRetries is the number of retry intervals for which an unanswered request counts as running, if nothing
// shows its outcome.
const unansweredRetries = 30

// unansweredRequests holds, by the UID of its StorageBackup, when each request without an answer was sent. It is nil
// until it has been loaded from the StorageBackups, where an earlier process may have left some.
type unansweredRequests = map[types.UID]time.Time

// requestGate lets one cluster's requests through one at a time.
type requestGate = backupchain.Guarded[unansweredRequests]

// requestBackup asks the backend to back the snapshot up, one request at a time in each cluster.
func (p *pass) requestBackup(ctx context.Context) error {
	if p.status.BackupID != "" {
		return nil
	}
	repeat := p.status.UnansweredAt != nil
	if !repeat {
		if err := backupchain.YieldToExpansion(ctx, p.Env, p.cluster, p.backup); err != nil {
			return err
		}
	}
	gate := p.gates.For(p.status.ClusterUUID)
	if err := gate.Lock(ctx); err != nil {
		return err
	}
	defer gate.Unlock()
	if err := p.loadUnanswered(ctx, gate); err != nil {
		return err
	}
	for uid, sent := range gate.Value {
		if uid != p.backup.UID && p.mayStillRun(sent) {
			return status.Progressing("waiting for the outcome of another backup's request, which got no answer; " +
				"two at once could overwrite each other")
		}
	}

	earlier := p.status.UnansweredAt
	p.status.UnansweredAt = new(operation.Now())
	var id string
	answer, err := operation.RecordThenSend(ctx, "backup request", p.writer.Save, func(ctx context.Context) (err error) {
		id, err = p.backend.CreateBackup(ctx, p.status.ClusterUUID, p.status.SnapshotID)
		return err
	})
	if err != nil {
		p.status.UnansweredAt = earlier // Nothing was sent.
		return err
	}
	err = p.readAnswer(ctx, id, answer)
	earlierRuns := earlier != nil && p.earlierRequestRuns(answer)
	switch {
	case p.status.BackupID != "":
		p.noteUnanswered(gate, nil)
	case status.HasReason(err, v1alpha1.ReasonBlocked) && !earlierRuns:
		// The refusal of a repeat says nothing of the request before it.
		p.noteUnanswered(gate, earlier)
	default:
		p.noteUnanswered(gate, new(operation.Now()))
	}
	return err
}

// readAnswer stores the backup's ID from the answer to a request. A refusal becomes a wait with the reason Blocked. A repeat is safe: the
// backend turns it down while it works on the same snapshot, and afterwards says that the snapshot has a backup.
func (p *pass) readAnswer(ctx context.Context, id string, answer error) error {
	if simplyblock.IsRepeat(answer) {
		made, err := p.findBackup(ctx, func(b storage.Backup) bool { return b.SnapshotID == p.status.SnapshotID })
		p.status.BackupID = made.ID
		if err != nil || made.ID != "" {
			return err
		}
	}
	if simplyblock.IsRefused(answer) {
		return status.Blocked("the backup was refused, and is asked for again", answer.Error())
	}
	p.status.BackupID = id
	return status.Unreadable(answer)
}

// earlierRequestRuns reports whether a repeat was refused because the request before it is still at work. The
// backend says the same for ever if it died in that request, so it is believed only for the stall time.
func (p *pass) earlierRequestRuns(refusal error) bool {
	return simplyblock.IsPreparing(refusal) && time.Since(p.status.StartedAt.Time) < p.Timing.Stall
}

// noteUnanswered stores when this backup's unanswered request was sent, or with nil that none is running. The caller
// holds the gate's lock.
func (p *pass) noteUnanswered(gate *requestGate, sent *metav1.MicroTime) {
	p.status.UnansweredAt = sent
	if sent == nil {
		delete(gate.Value, p.backup.UID)
	} else {
		gate.Value[p.backup.UID] = sent.Time
	}
}

func (p *pass) mayStillRun(sent time.Time) bool {
	return time.Since(sent) < unansweredRetries*p.Timing.Retry
}

// loadUnanswered fills the gate from the StorageBackups, once for each process.
func (p *pass) loadUnanswered(ctx context.Context, gate *requestGate) error {
	if gate.Value != nil {
		return nil
	}
	var list v1alpha1.StorageBackupList
	if err := p.Live.List(ctx, &list); err != nil {
		return fmt.Errorf("listing the backups: %w", err)
	}
	gate.Value = map[types.UID]time.Time{}
	for i := range list.Items {
		if s := &list.Items[i].Status; s.ClusterUUID == p.status.ClusterUUID && s.UnansweredAt != nil {
			gate.Value[list.Items[i].UID] = s.UnansweredAt.Time
		}
	}
	return nil
}

// awaitOutcome keeps a deleted object while it is the only record of a request that may be running.
func (p *pass) awaitOutcome(ctx context.Context) error {
	if p.status.UnansweredAt == nil {
		return nil
	}
	if p.status.BackupID == "" && p.mayStillRun(p.status.UnansweredAt.Time) {
		return status.Blocked("waiting for the outcome of the request for this backup",
			fmt.Sprintf("it got no answer, and counts as running for up to %s", unansweredRetries*p.Timing.Retry))
	}
	gate := p.gates.For(p.status.ClusterUUID)
	if err := gate.Lock(ctx); err != nil {
		return err
	}
	defer gate.Unlock()
	p.noteUnanswered(gate, nil)
	return nil
}
