package migration

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// rollBackTo ends the attempt. Whatever it left in the backend and on workers is removed first,
// since that would block the subsystem's next migration and every shutdown.
func (s *migrationScope) rollBackTo(ctx context.Context, then v1alpha1.MigrationPhase, cause string) error {
	if !s.begun() {
		return s.finish(then, cause)
	}
	log.FromContext(ctx).Info("Rolling the migration back", "then", then, "reason", cause)
	s.m.Status.Rollback = &v1alpha1.Rollback{Then: then, Cause: cause}
	return s.rollingBack("cancelling in the backend")
}

func (s *migrationScope) rollingBack(doing string, blockers ...string) error {
	return status.Blocked(fmt.Sprintf("rolling back (%s): %s", s.m.Status.Rollback.Cause, doing), blockers...)
}

func (s *migrationScope) rollBack(ctx context.Context) error {
	st := &s.m.Status
	if st.MigrationUUID == "" {
		if s.Timing.InFlight(st.Prepare) {
			return s.rollingBack("waiting for the last request to take effect or lapse")
		}
		if err := s.findUnanswered(ctx); err != nil {
			return err
		}
	}
	if st.MigrationUUID != "" {
		if err := s.cancel(ctx); err != nil {
			return err
		}
	}
	release, err := s.releasePaths(ctx)
	if err != nil {
		return err
	}
	if len(release.Waiting) > 0 {
		return s.rollingBack("releasing the new paths on "+prose.List(release.Waiting), release.Problems...)
	}
	for _, failure := range release.Failures {
		s.warn(v1alpha1.EventPathsNotReady, "%s; the worker drops these paths by itself after %d s", failure, pathjob.CtrlLossSeconds)
	}
	rollback := *st.Rollback
	if rollback.Then != v1alpha1.MigrationPending {
		return s.finish(rollback.Then, rollback.Cause)
	}
	s.forgetAttempt()
	st.Phase, st.MigrationUUID, st.Progress = v1alpha1.MigrationPending, "", ""
	s.warn(v1alpha1.EventMigrationRetry, "starting over: %s", rollback.Cause)
	return status.Progressing("starting over: %s", rollback.Cause)
}

// findUnanswered looks for the migration that a request without a reply may have made.
func (s *migrationScope) findUnanswered(ctx context.Context) error {
	st := &s.m.Status
	migrations, err := s.backend.Migrations(ctx, st.ClusterUUID, st.SubsystemNQN)
	if err != nil && !simplyblock.IsNotFound(err) && !simplyblock.IsUnsupported(err) && !simplyblock.IsInvalid(err) {
		return status.Unreadable(err)
	}
	for _, migration := range migrations {
		if migration.State == storage.MigrationPrepared && migration.TargetID == s.target {
			st.MigrationUUID = migration.ID
		}
	}
	return nil
}

// cancel cancels the backend's migration, and returns nil once the backend confirms that nothing is left of it.
func (s *migrationScope) cancel(ctx context.Context) error {
	st := &s.m.Status
	migration, err := s.getBackendMigration(ctx)
	if err == nil && migration.State == storage.MigrationPrepared {
		if err := s.backend.CancelMigration(ctx, st.ClusterUUID, st.SubsystemNQN, st.MigrationUUID); err != nil {
			return s.rollingBack("cancelling in the backend",
				fmt.Sprintf("the cancel request failed (%v); trying again every %s", err, s.Timing.Retry))
		}
		migration, err = s.getBackendMigration(ctx)
	}
	switch {
	case err != nil:
		return err
	case migration.State == storage.MigrationPrepared:
		return s.rollingBack("cancelling in the backend")
	case st.Phase != v1alpha1.MigrationRunning && copyBegan(migration):
		return s.enterRunning() // Somebody else continued it.
	}
	return nil
}
