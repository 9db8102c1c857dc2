package migration

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// rollBackTo ends the attempt. Whatever it left in the backend and on workers is removed first,
// since that would block the subsystem's next migration and every shutdown.
func (p *pass) rollBackTo(then v1alpha1.MigrationPhase, cause string) (*operation.Wait, error) {
	if !p.begun() {
		return p.finish(then, cause)
	}
	p.m.Status.Rollback = &v1alpha1.Rollback{Then: then, Cause: cause}
	return p.rollingBack("cancelling in the backend"), nil
}

func (p *pass) rollingBack(doing string, blockers ...string) *operation.Wait {
	return operation.Blocked(fmt.Sprintf("rolling back (%s): %s", p.m.Status.Rollback.Cause, doing), blockers...)
}

func (p *pass) rollBack(ctx context.Context) (*operation.Wait, error) {
	status := &p.m.Status
	if status.MigrationUUID == "" {
		if p.Timing.InFlight(status.Prepare) {
			return p.rollingBack("waiting for the last request to take effect or lapse"), nil
		}
		if err := p.findUnanswered(ctx); err != nil {
			return nil, err
		}
	}
	if status.MigrationUUID != "" {
		if wait, err := p.cancel(ctx); wait != nil || err != nil {
			return wait, err
		}
	}
	release, err := p.releasePaths(ctx)
	if err != nil {
		return nil, err
	}
	if len(release.Waiting) > 0 {
		return p.rollingBack("releasing the new paths on "+prose.List(release.Waiting), release.Problems...), nil
	}
	for _, failure := range release.Failures {
		p.notify(true, v1alpha1.EventPathsNotReady, "%s; the worker drops these paths by itself after %d s", failure, pathjob.CtrlLossSeconds)
	}
	rollback := *status.Rollback
	if rollback.Then != v1alpha1.MigrationPending {
		return p.finish(rollback.Then, rollback.Cause)
	}
	p.forgetAttempt()
	status.Phase, status.MigrationUUID, status.Progress = v1alpha1.MigrationPending, "", ""
	p.notify(true, v1alpha1.EventMigrationRetry, "starting over: %s", rollback.Cause)
	return operation.Waiting("starting over: %s", rollback.Cause), nil
}

// findUnanswered looks for the migration that a request without a reply may have made.
func (p *pass) findUnanswered(ctx context.Context) error {
	status := &p.m.Status
	migrations, err := p.Backend.Migrations(ctx, status.ClusterUUID, status.SubsystemNQN)
	if err != nil && !simplyblock.IsNotFound(err) && !simplyblock.IsUnsupported(err) && !simplyblock.IsInvalid(err) {
		return operation.Unreadable(err)
	}
	for _, migration := range migrations {
		if migration.State == storage.MigrationPrepared && migration.TargetID == p.target {
			status.MigrationUUID = migration.ID
		}
	}
	return nil
}

// cancel cancels the backend's migration, and returns nil once the backend confirms that nothing is left of it.
func (p *pass) cancel(ctx context.Context) (*operation.Wait, error) {
	status := &p.m.Status
	migration, err := p.getBackendMigration(ctx)
	if err == nil && migration.State == storage.MigrationPrepared {
		if err := p.Backend.CancelMigration(ctx, status.ClusterUUID, status.SubsystemNQN, status.MigrationUUID); err != nil {
			return p.rollingBack(
				"cancelling in the backend",
				fmt.Sprintf("the cancel request failed (%v); trying again every %s", err, p.Timing.Retry),
			), nil
		}
		migration, err = p.getBackendMigration(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case migration.State == storage.MigrationPrepared:
		return p.rollingBack("cancelling in the backend"), nil
	case status.Phase != v1alpha1.MigrationRunning && (migration.State == storage.MigrationCopying || migration.State == storage.MigrationDone):
		return p.enterRunning() // Somebody else continued it.
	}
	return nil, nil
}
