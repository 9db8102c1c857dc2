package migration

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	copying = "the backend is copying"
	tooLate = "too late to abort, since cancelling a running copy could lose data"
	// phaseCompleted is the backend's word for a migration's last phase.
	phaseCompleted = "completed"
	// shortCopy is how long a copy is followed through the observer's state alone. Only a longer one is asked for its
	// progress.
	shortCopy = 2 * time.Second
)

// follow is the Running phase. It never cancels: after the cutover that would remove the side
// that is serving.
func (s *migrationScope) follow(ctx context.Context) error {
	st := &s.m.Status
	since := cmp.Or(st.StartedAt, &s.m.CreationTimestamp).Time
	if st.Continue != nil {
		since = st.Continue.SentAt.Time
	}
	s.Observer.AwaitVolume(s.cluster, string(s.m.UID), st.VolumeUUID, since)

	state, err := s.Observer.Cached(ctx, s.cluster)
	if err != nil {
		return status.Unreadable(err)
	}
	var migration storage.Migration
	switch volume, _ := state.Volume(st.VolumeUUID); {
	// For a volume with its own subsystem, the backend derives the flag from the migration's record, so that need not
	// be read.
	case !volume.Migrating && !volume.Shared && volume.NodeID == s.target:
		st.Progress = phaseCompleted
		return s.checkOutcome(ctx, storage.Migration{State: storage.MigrationDone}, state)
	case !volume.Migrating || time.Since(since) > shortCopy:
		if migration, err = s.getBackendMigration(ctx); err != nil {
			return err
		}
		st.Progress = progress(migration)
		if !migration.Active() {
			return s.checkOutcome(ctx, migration, state)
		}
	}
	consumers, err := s.consumers(ctx, state, false)
	if err != nil {
		return err
	}
	checks, err := s.checkLateConsumers(ctx, state, consumers.attached())
	if err != nil {
		return err
	}
	wait := status.Blocked(copying, append(checks.Problems, checks.Failures...)...)
	if migration.Error != "" {
		wait.Message += ", after an error: " + migration.Error
	}
	if s.stopRequested() != "" {
		wait.Message += "; " + tooLate
		if !meta.IsStatusConditionFalse(st.Conditions, v1alpha1.ConditionAbortable) {
			status.SetCondition(s.m, v1alpha1.ConditionAbortable, false, v1alpha1.EventAbortTooLate, tooLate)
			s.warn(v1alpha1.EventAbortTooLate, "%s; the migration will finish", tooLate)
		}
	}
	wait.Message += "; " + s.lateConsumerWarning()
	return wait
}

// checkOutcome ends a migration that the backend no longer works on. Where the volume is decides, not the status of
// the backend's migration.
func (s *migrationScope) checkOutcome(ctx context.Context, migration storage.Migration, state *storage.State) error {
	// The cached state is enough if it agrees with the migration that all went well.
	if volume, _ := state.Volume(s.m.Status.VolumeUUID); volume.NodeID != s.target || volume.Migrating ||
		migration.State != storage.MigrationDone {
		var err error
		if state, err = s.freshState(ctx); err != nil {
			return err
		}
	}
	volume, exists := state.Volume(s.m.Status.VolumeUUID)
	switch {
	case !exists:
		return status.Failed("the volume has been deleted")
	case volume.NodeID != s.target && migration.State == storage.MigrationDone && volume.Migrating:
		return status.Progressing("the copy is done; waiting for the backend to show the volume on its target")
	case volume.NodeID != s.target:
		return status.Failed("the backend's migration ended %s (%s); the volume is on %s",
			migration.State, cmp.Or(migration.Error, "no reason given"), state.NodeName(volume.NodeID))
	}
	if err := s.restoreQoS(ctx, state.Subsystem(volume.NQN)); err != nil {
		return err
	}
	// A pod that is starting now may have connected the old paths just before the cutover.
	consumers, err := s.consumers(ctx, state, false)
	if err != nil {
		return err
	}
	checks, err := s.checkLateConsumers(ctx, state, consumers)
	if err != nil {
		return err
	}
	if len(checks.Waiting)+len(checks.Failures) > 0 {
		return status.Blocked(
			"the volume has moved, but a pod that came late lacks its new paths; connecting them, or delete that pod",
			append(checks.Problems, checks.Failures...)...)
	}
	return s.finish(v1alpha1.MigrationCompleted, "the volume is on "+state.NodeName(s.target))
}

func progress(migration storage.Migration) string {
	if migration.SnapshotsTotal == 0 {
		return migration.Phase
	}
	return fmt.Sprintf("%d/%d", migration.SnapshotsCopied, migration.SnapshotsTotal)
}
