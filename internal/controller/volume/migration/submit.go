package migration

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

const requesting = "asking the backend to prepare the target"

// submit is the Pending phase: check the migration, wait in the queue, and have the backend prepare it.
func (s *migrationScope) submit(ctx context.Context) error {
	st := &s.m.Status
	if cause := s.stopRequested(); cause != "" {
		return s.rollBackTo(ctx, v1alpha1.MigrationAborted, cause)
	}
	if err := operation.FailIfRestored(s.m); err != nil {
		return err
	}
	if s.Timing.UntilDue(st.Prepare) > 0 {
		return s.preparing()
	}
	admitted := s.mayStart(ctx)
	state, volume, err := s.locateVolume(ctx, admitted)
	if err != nil {
		return err
	}
	if st.Prepare != nil && !volume.Migrating {
		st.Prepare = nil // That attempt left nothing behind.
	}
	switch cause, err := s.overridingPin(ctx, state); {
	case err != nil:
		return err
	case cause != "":
		return s.rollBackTo(ctx, v1alpha1.MigrationAborted, cause)
	}
	blockers, err := s.blockers(ctx, state, volume)
	switch {
	case err != nil:
		return err
	case len(blockers) > 0 && st.Prepare != nil:
		return s.rollBackTo(ctx, v1alpha1.MigrationPending, blockers[0])
	case len(blockers) > 0:
		st.Queued = false
		s.Observer.Await(s.cluster, string(s.m.UID), observer.Volumes, s.m.CreationTimestamp.Time)
		return status.Blocked("the volume cannot move yet", blockers...)
	case !admitted:
		st.Queued = true
		s.Observer.Release(string(s.m.UID))
		return s.inQueue(ctx)
	// Only now is it sure that no earlier request will move the volume away again.
	case volume.NodeID == s.target:
		return s.finish(v1alpha1.MigrationCompleted, "the volume is already on "+state.NodeName(s.target))
	}
	if st.Prepare == nil {
		log.FromContext(ctx).Info("Starting the migration", "volume", volume.ID, "source", volume.NodeID, "target", s.target,
			"reason", "the queue admitted it, and nothing blocks it")
	}
	return s.prepare(ctx, state, volume)
}

// stateForSubmit returns the cached state, which is enough for waiting, or a newer one once the migration may act.
func (s *migrationScope) stateForSubmit(ctx context.Context, admitted bool) (*storage.State, error) {
	switch {
	// An evacuation keeps the volumes polled. That will do for a first request to prepare, which can be cancelled.
	case admitted && s.m.Evacuates() && s.m.Status.Prepare == nil:
		return s.Observer.RecentVolumes(ctx, s.cluster)
	case admitted || s.m.Status.Prepare != nil:
		return s.Observer.Read(ctx, s.cluster, observer.Volumes) // The other volumes tell whether the target has room.
	}
	return s.Observer.Cached(ctx, s.cluster)
}

// locateVolume finds the volume in the cluster state, and checks the target. A failure is confirmed on a fresh state.
func (s *migrationScope) locateVolume(ctx context.Context, admitted bool) (*storage.State, storage.Volume, error) {
	st := &s.m.Status
	state, err := s.stateForSubmit(ctx, admitted)
	if err == nil {
		if _, exists := state.Volume(st.VolumeUUID); !exists || placement.CheckTarget(state, s.target) != nil {
			state, err = s.Observer.Read(ctx, s.cluster, observer.Volumes)
		}
	}
	if err != nil {
		return nil, storage.Volume{}, status.Unreadable(err)
	}
	volume, exists := state.Volume(st.VolumeUUID)
	if !exists {
		return nil, volume, status.Failed("spec.pvName: the backend has no volume %s, which PV %s names", st.VolumeUUID, s.m.Spec.PVName)
	}
	if unfit := placement.CheckTarget(state, s.target); unfit != nil {
		return nil, volume, status.Failed("spec.targetNodeUUID: %v", unfit)
	}
	st.PoolUUID, st.SubsystemNQN = volume.PoolID, volume.NQN
	st.SourceNodeUUID, st.MemberCount = volume.NodeID, len(state.Subsystem(volume.NQN))
	return state, volume, nil
}

// overridingPin returns why a migration made by the rebalancer must give way to a pin, or "".
func (s *migrationScope) overridingPin(ctx context.Context, state *storage.State) (string, error) {
	if s.m.Labels[v1alpha1.LabelRebalancer] == "" {
		return "", nil
	}
	members := state.Subsystem(s.m.Status.SubsystemNQN)
	bindings, err := volumes.Bindings(ctx, s.Client, members)
	for _, member := range members {
		if binding := bindings[member.ID]; binding.Pins.Preferred.Key != "" {
			return fmt.Sprintf("PVC %s is now pinned, so its subsystem is not rebalanced", binding.PVC), nil
		}
	}
	return "", err
}

func (s *migrationScope) blockers(ctx context.Context, state *storage.State, volume storage.Volume) ([]string, error) {
	var blockers []string
	if disabled := ledger.MigrationsDisabled(s.cluster); disabled != "" {
		blockers = append(blockers, disabled)
	}
	if paused := ledger.LinePaused(s.cluster.Status.Budget, s.m.UID, state); paused != "" && s.m.Status.Prepare == nil {
		blockers = append(blockers, paused)
	}
	if volume.Migrating && s.m.Status.Prepare == nil {
		blockers = append(blockers, fmt.Sprintf("another migration holds the subsystem of %s; wait for it to end", volume))
	}
	if volume.NodeID == s.target {
		return blockers, nil
	}
	obstacles, err := s.obstacles(ctx, state, volume)
	if err != nil {
		return nil, err
	}
	consumers, err := s.consumers(ctx, state, false)
	return slices.Concat(blockers, obstacles, consumers.blockers()), err
}

// inQueue says what a queued migration waits for.
func (s *migrationScope) inQueue(ctx context.Context) error {
	budget, st := s.cluster.Status.Budget, s.m.Status
	// The migrations that empty a node for its removal go on while the queue is paused.
	sourceGranted := slices.Contains(ledger.Granted(budget, ""), st.SourceNodeUUID)
	exempt := ledger.Removing(budget) && sourceGranted && s.cluster.Status.Status == string(storage.ClusterActive)
	if budget.MigrationsPaused != "" && !exempt {
		return status.Blocked("queued, and the queue is paused", budget.MigrationsPaused)
	}
	var earlier []string
	for _, request := range unfinished(ctx, s.Client, s.m.Namespace, func(other *v1alpha1.VolumeMigration) bool {
		return other.UID != s.m.UID && other.Status.SubsystemNQN == st.SubsystemNQN &&
			kinds.ArrivalOf(other, other.Status.CreationRevision).Compare(kinds.ArrivalOf(s.m, st.CreationRevision)) < 0
	}) {
		earlier = append(earlier, request.Name)
	}
	if len(earlier) > 0 {
		return status.Blocked("queued",
			fmt.Sprintf("earlier requests for the same subsystem come first (%s); wait for them, or abort them", prose.List(earlier)))
	}
	limits := ledger.Limits(s.cluster.Spec.VolumeMigrationSettings)
	return status.Progressing("queued; at most %d migrations run at once, %d per node", limits.Cluster, limits.Node)
}

// prepare has the backend build the target side. A repeat returns the same migration, so a lost reply does no harm.
func (s *migrationScope) prepare(ctx context.Context, state *storage.State, volume storage.Volume) error {
	st := &s.m.Status
	if err := s.writer.SetFinalizer(ctx, v1alpha1.FinalizerOperation, true); err != nil {
		return err
	}
	if s.m.Evacuates() {
		if err := s.recordWorkers(ctx, state); err != nil {
			return err
		}
		st.Message = requesting
	}
	var prepared storage.Migration
	var answer error
	if err := operation.Send(ctx, s.Timing, "migration request", &st.Prepare, s.writer.Save, func(ctx context.Context) error {
		prepared, answer = s.backend.PrepareMigration(ctx, st.ClusterUUID, volume.NQN, s.target, volume.AnyAllowedHost())
		return answer
	}); err != nil {
		return err
	}
	switch {
	case simplyblock.IsUnsupported(answer):
		st.Hopeless = true
		return status.Failed("this control plane cannot migrate by subsystem (26.2 and earlier cannot); upgrade simplyblock")
	case simplyblock.IsInvalid(answer):
		st.Hopeless = true
		return status.Failed("%v", answer)
	case simplyblock.IsRefused(answer):
		return s.deferAttempt(ctx, volume)
	case st.Prepare.Error != "":
		return s.preparing()
	}
	st.Phase, st.MigrationUUID, st.DeferredSince = v1alpha1.MigrationValidating, prepared.ID, nil
	if st.StartedAt == nil {
		st.StartedAt = new(metav1.Now().Rfc3339Copy()) // As it is stored, or a draft would not match.
	}
	st.Connections = pathjob.Connections(prepared.Paths)
	s.inform(v1alpha1.EventMigrationRequested,
		"moving %s from %s to %s",
		volume,
		state.NodeName(volume.NodeID),
		state.NodeName(s.target),
	)
	// Validating at once saves a write. But an error must not end this reconcile without saving the backend's reply.
	err := s.validate(ctx)
	if _, expected := errors.AsType[*status.Error](err); err != nil && !expected {
		return status.Blocked("the target is prepared", err.Error())
	}
	return err
}

// deferAttempt handles a refusal. The migration leaves the queue until the next attempt, unless an earlier attempt has
// left something in the backend.
func (s *migrationScope) deferAttempt(ctx context.Context, volume storage.Volume) error {
	st := &s.m.Status
	st.Queued = volume.Migrating
	if st.DeferredSince == nil {
		st.DeferredSince = new(metav1.Now())
	}
	if volume.Shared && !volume.Migrating {
		if err := s.cancelExpiredBatch(ctx); err != nil {
			return err
		}
	}
	return s.preparing()
}

// cancelExpiredBatch cancels a batch migration whose members have expired. The backend leaves it active, and it would
// block the subsystem for ever.
func (s *migrationScope) cancelExpiredBatch(ctx context.Context) error {
	st := s.m.Status
	migrations, err := s.backend.Migrations(ctx, st.ClusterUUID, st.SubsystemNQN)
	if err != nil {
		return status.Unreadable(err)
	}
	// Read after the list, so that a live batch cannot pass for an expired one.
	state, err := s.freshState(ctx)
	if err != nil {
		return err
	}
	volume, _ := state.Volume(st.VolumeUUID)
	for _, migration := range migrations {
		if migration.State == storage.MigrationPrepared && !volume.Migrating {
			return status.Unreadable(s.backend.CancelMigration(ctx, st.ClusterUUID, st.SubsystemNQN, migration.ID))
		}
	}
	return nil
}

func (s *migrationScope) preparing() error {
	call := s.m.Status.Prepare
	if call.Error == "" {
		return status.Progressing(requesting)
	}
	return status.Blocked("the backend has not prepared the target", s.Timing.Describe(call, "migration request"))
}
