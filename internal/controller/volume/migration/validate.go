package migration

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// continueWithin is how long after preparing a migration its copy may start. It leaves a margin in the backend's
// window, since continuing an expired migration would revive it without its target.
const continueWithin = storage.PrepareWindow - time.Minute

// continueTries is how many refusals are tolerated while the backend rebalances. The rebalance in turn waits for a
// prepared migration, so one of the two must give way.
const continueTries = 3

// podListLasts is far less than a pod takes to attach a volume.
const podListLasts = 100 * time.Millisecond

const starting = "asking the backend to start the copy"

// validate is the Validating phase: give every consumer's worker the new paths, then start the copy.
func (s *migrationScope) validate(ctx context.Context) error {
	st := &s.m.Status
	if st.Continue != nil {
		// Until it is clear what became of that request, neither a repeat nor a cancel is safe.
		switch migration, err := s.getBackendMigration(ctx); {
		case err != nil:
			return err
		case migration.State != storage.MigrationPrepared:
			return s.enterRunning()
		case s.Timing.InFlight(st.Continue):
			return s.continuing()
		}
	}
	if cause := s.stopRequested(); cause != "" {
		return s.rollBackTo(ctx, v1alpha1.MigrationAborted, cause)
	}
	if time.Now().After(s.continueDeadline()) {
		return s.rollBackTo(ctx, v1alpha1.MigrationPending, "the prepared target was about to expire while "+st.Message)
	}
	s.Observer.AwaitVolume(s.cluster, string(s.m.UID), st.VolumeUUID, s.continueDeadline().Add(-continueWithin))

	state, err := s.Observer.Cached(ctx, s.cluster)
	if err != nil {
		return status.Unreadable(err)
	}
	if call := st.Continue; call != nil && call.Refused && call.Refusals >= continueTries && state.Cluster.Rebalancing {
		return s.rollBackTo(ctx, v1alpha1.MigrationPending, "the backend starts no copy while it rebalances, and this migration holds that up")
	}
	cached, err := s.consumers(ctx, state, false)
	if err != nil {
		return err
	}
	if err := s.validatePaths(ctx, state, cached); err != nil {
		return err
	}
	if s.Timing.UntilDue(st.Continue) > 0 {
		return s.continuing()
	}
	// The cache may not show the latest member of the subsystem, nor its latest consumer.
	state, live, err := s.freshFacts(ctx, state)
	if err != nil {
		return err
	}
	if err := s.validatePaths(ctx, state, live); err != nil {
		return err
	}
	return s.startCopy(ctx, state)
}

// freshFacts reads the subsystem and its consumers anew. It does both at once, and lists the consumers again if the members have
// changed, or took so long to read that a pod may have come since.
func (s *migrationScope) freshFacts(ctx context.Context, cached *storage.State) (fresh *storage.State, live consumers, err error) {
	var listing errgroup.Group
	var listed time.Time
	listing.Go(func() (err error) {
		live, err = s.consumers(ctx, cached, true)
		listed = time.Now()
		return err
	})
	fresh, err = s.freshState(ctx)
	if err := cmp.Or(err, listing.Wait()); err != nil {
		return nil, nil, err
	}
	nqn, same := s.m.Status.SubsystemNQN, func(a, b storage.Volume) bool { return a.ID == b.ID }
	if time.Since(listed) > podListLasts || !slices.EqualFunc(cached.Subsystem(nqn), fresh.Subsystem(nqn), same) {
		live, err = s.consumers(ctx, fresh, true)
	}
	return fresh, live, err
}

// continueDeadline returns the last time at which the copy may start.
func (s *migrationScope) continueDeadline() time.Time {
	if call := s.m.Status.Prepare; call != nil {
		return call.FirstSentAt.Add(continueWithin)
	}
	return inheritedPrepareTime(s.m).Add(continueWithin)
}

func (s *migrationScope) validatePaths(ctx context.Context, state *storage.State, consumers consumers) error {
	switch cause, err := s.overridingPin(ctx, state); {
	case err != nil:
		return err
	case cause != "":
		return s.rollBackTo(ctx, v1alpha1.MigrationAborted, cause)
	}
	volume, _ := state.Volume(s.m.Status.VolumeUUID)
	switch obstacles, err := s.obstacles(ctx, state, volume); {
	case err != nil:
		return err
	case len(obstacles) > 0:
		return s.rollBackTo(ctx, v1alpha1.MigrationPending, obstacles[0])
	}
	if len(consumers) > 0 && len(s.m.Status.Connections) == 0 {
		return status.Failed("the backend named no paths to the target, as for a shared subsystem whose first volume is gone; "+
			"stop the pods that use it (%s), then migrate again", prose.Names(consumers))
	}
	checks, err := s.checkPaths(ctx, consumers.attached())
	switch {
	case err != nil:
		return err
	case len(checks.Failures) > 0:
		return status.Failed("%s", strings.Join(checks.Failures, "; "))
	case len(checks.Waiting) > 0 || len(consumers.blockers()) > 0:
		message := "connecting the new paths"
		if len(checks.Waiting) > 0 {
			message += " on " + prose.List(checks.Waiting)
		}
		return status.Blocked(message, append(checks.Problems, consumers.blockers()...)...)
	}
	return nil
}

func (s *migrationScope) startCopy(ctx context.Context, state *storage.State) error {
	st := &s.m.Status
	migration, err := s.getBackendMigration(ctx)
	volume, _ := state.Volume(st.VolumeUUID)
	switch {
	case err != nil:
		return err
	case copyBegan(migration):
		return s.enterRunning()
	// An expired batch still reads as prepared. Only its volumes' flags show that it is gone.
	case migration.State != storage.MigrationPrepared || !volume.Migrating:
		return s.rollBackTo(ctx, v1alpha1.MigrationPending, fmt.Sprintf("the backend dropped migration %s before it began", migration.ID))
	}
	st.MemberCount, st.Message = len(state.Subsystem(volume.NQN)), starting
	if err := operation.Send(ctx, s.Timing, "continue request", &st.Continue, s.writer.Save, func(ctx context.Context) error {
		// A process that was paused in between must not send it late.
		ctx, cancel := context.WithDeadline(ctx, s.continueDeadline().Add(storage.PrepareWindow-continueWithin).Add(-s.Timing.Retry))
		defer cancel()
		return s.backend.ContinueMigration(ctx, st.ClusterUUID, st.SubsystemNQN, st.MigrationUUID)
	}); err != nil {
		return err
	}
	if st.Continue.Accepted {
		return s.enterRunning()
	}
	return s.continuing()
}

func (s *migrationScope) continuing() error {
	call := s.m.Status.Continue
	if call.Error == "" {
		return status.Progressing(starting)
	}
	return status.Blocked("the copy has not started", s.Timing.Describe(call, "continue request"))
}

func (s *migrationScope) enterRunning() error {
	s.m.Status.Phase, s.m.Status.Rollback = v1alpha1.MigrationRunning, nil
	s.inform(v1alpha1.EventMigrationStarted, "%s; the migration can no longer be aborted; %s", copying, s.lateConsumerWarning())
	return status.Progressing(copying)
}

func copyBegan(migration storage.Migration) bool {
	return migration.State == storage.MigrationCopying || migration.State == storage.MigrationDone
}
