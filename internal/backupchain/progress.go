package backupchain

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

const minPollInterval = 20 * time.Millisecond

// Now returns the time in whole seconds, the precision that a status keeps.
func Now() *metav1.Time { return new(metav1.NewTime(time.Now().Truncate(time.Second))) }

// UnknownPhase stalls an object whose phase another version of Ballast has written. Nothing more is done for it.
func UnknownPhase[P ~string](phase P) error {
	blocker := fmt.Sprintf("status.phase: %.63q is unknown to this version of Ballast; "+
		"go back to the version that wrote it, or delete the object", phase)
	return status.Blocked("nothing more is done", blocker).StalledIf(true)
}

// PollInterval returns how soon to check again on work that began at the given time, after a reconcile that ended with err. It grows with
// the age of the work, up to the retry interval, so that short transfers are noticed quickly and long ones cost little.
func PollInterval(retry time.Duration, since *metav1.Time, err error) time.Duration {
	if since == nil || !status.HasReason(err, v1alpha1.ReasonProgressing) {
		return retry
	}
	return min(max(time.Since(since.Time)/8, minPollInterval), retry)
}

// AwaitDeletion turns the backend's answer to a delete request into the wait that follows it. It never returns nil, since the backend
// deletes in the background.
func AwaitDeletion(message string, answer error) error {
	switch {
	case answer == nil || simplyblock.IsNotFound(answer):
		return status.Progressing("%s", message)
	case simplyblock.IsRefused(answer):
		return status.Blocked(message, answer.Error())
	}
	return status.Unreadable(answer)
}

// Getter reads the record of one backup.
type Getter interface {
	Backup(ctx context.Context, cluster, id string) (storage.Backup, error)
}

// AwaitListed is for a backup that a listing lacks. A listing may be stale or wrongly empty, so it asks for that backup alone. It returns
// gone if the backend does not know it, and otherwise a wait.
func AwaitListed(ctx context.Context, env deps.Env, backend Getter, cluster *v1alpha1.StorageCluster, id string, gone error) error {
	_, err := operation.Lookup(ctx, env, cluster, func() (storage.Backup, error) { return backend.Backup(ctx, cluster.Status.UUID, id) })
	switch {
	case simplyblock.IsNotFound(err):
		return gone
	case err != nil:
		return status.Unreadable(err)
	}
	return status.Progressing("waiting for the backend to list the backup")
}

// UnansweredRetries is the number of retry intervals for which a backup's request without an answer counts as running, if nothing
// shows its outcome.
const UnansweredRetries = 30

// MayStillRun reports whether a backup's request that was sent then, and got no answer, counts as running.
func MayStillRun(timing deps.Timing, sent time.Time) bool {
	return time.Since(sent) < UnansweredRetries*timing.Retry
}
