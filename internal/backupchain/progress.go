package backupchain

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/internal/operation"
)

const minPollInterval = 20 * time.Millisecond

// Now returns the time in whole seconds, the precision that a status keeps.
func Now() *metav1.Time { return new(metav1.NewTime(time.Now().Truncate(time.Second))) }

// UnknownPhase is the wait of an object that another version of Ballast has left. Nothing is done for it.
func UnknownPhase[P ~string](phase P) *operation.Wait {
	wait := operation.Blocked("nothing more is done", fmt.Sprintf("status.phase: %.63q is unknown to this "+
		"version of Ballast; go back to the version that wrote it, or delete the object", phase))
	wait.Overdue = true
	return wait
}

// PollInterval returns how long to wait before checking again on work that began at the given time. It grows with the
// age of the work, up to the retry interval, so that short transfers are noticed quickly and long ones cost little.
func PollInterval(retry time.Duration, since *metav1.Time, wait *operation.Wait) time.Duration {
	if since == nil || len(wait.Blockers) > 0 || wait.Unreadable != nil {
		return retry
	}
	return min(max(time.Since(since.Time)/8, minPollInterval), retry)
}
