package backupchain

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
)

const quickestPoll = 20 * time.Millisecond

// Env is what the backup controllers work with.
type Env struct {
	deps.Env

	// Clock tells the time for schedules, ages and deadlines.
	Clock clock.PassiveClock
	// Catalog lists and judges the backend's backups.
	Catalog *Catalog
}

// Now returns the time at the precision that a status keeps.
func (e Env) Now() *metav1.Time { return new(metav1.NewTime(e.Clock.Now().Truncate(time.Second))) }

// UnknownPhase is the wait of an object that another version of Ballast has left. Nothing is done for it.
func UnknownPhase[P ~string](phase P) *operation.Wait {
	wait := operation.Blocked("nothing more is done", fmt.Sprintf("status.phase: %.63q is unknown to this "+
		"version of Ballast; go back to the version that wrote it, or delete the object", phase))
	wait.Overdue = true
	return wait
}

// Pause returns how long to wait before the next look at work that began at the given time.
func (e Env) Pause(since *metav1.Time, wait *operation.Wait) time.Duration {
	if since == nil || len(wait.Blockers) > 0 || wait.Unreadable != nil {
		return e.Timing.Retry
	}
	return min(max(e.Clock.Since(since.Time)/8, quickestPoll), e.Timing.Retry)
}
