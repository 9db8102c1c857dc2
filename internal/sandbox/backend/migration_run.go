package backend

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

var errCancelled = errors.New("cancelled by operator")

func (b *Backend) runMigration(m *migration, t *task) {
	if err := b.migrate(m, t); err != nil {
		b.rollBack(m, err)
		t.finish("Migration failed; target cleaned up")
	} else {
		m.status, m.phase = migrationDone, phaseCompleted
		t.finish("Migration completed successfully")
	}
	m.completed = time.Now()
	b.setActive(m, false)
}

func (b *Backend) migrate(m *migration, t *task) error {
	fifth := b.timing.Migration / 5
	if err := b.copyFor(m, 2*fifth); err != nil {
		return err
	}
	t.status, m.phase = taskRunning, phaseVolumeCopy
	if m.batch() {
		m.phase = phaseIntermediate
	}
	m.snapshotsCopied, m.snapshots, m.rounds = m.snapshots, m.snapshots+1, 1
	err := b.copyFor(m, 2*fifth)
	for err == nil && b.faults.holdMigrations {
		err = b.copyFor(m, b.cycle())
	}
	switch {
	case err != nil:
		return err
	case !m.targetBuilt:
		return errors.New("target subsystem not found")
	case b.faults.failMigrations.strike():
		return errors.New("transfer to the target failed")
	}
	b.cutOver(m)
	b.sleep(fifth)
	return m.interruption()
}

// copyFor spends that much time copying. Time during which the copy stalls does not count.
func (b *Backend) copyFor(m *migration, work time.Duration) error {
	for {
		slice := min(work, b.cycle())
		b.sleep(slice)
		if err := m.interruption(); err != nil {
			return err
		}
		switch {
		case !m.target.is(nodeOnline) || !m.target.serving:
			return fmt.Errorf("target node %s went away", m.target.id)
		case !m.source.serving:
			if m.retries++; m.retries > m.maxRetries {
				return fmt.Errorf("max retry reached: source node %s does not answer", m.source.id)
			}
			b.stall(m, "source node does not answer")
		case slices.ContainsFunc(m.target.standbys, m.stallsOn):
			b.stall(m, "a replica of the target is not ready")
		default:
			m.status = migrationRunning
			if work -= slice; work <= 0 {
				return nil
			}
		}
	}
}

func (m *migration) stallsOn(standby *node) bool {
	return !standby.is(nodeOnline, nodeOffline) && (standby != m.source || !standby.is(nodeSuspended))
}

// stall leaves its message behind even after the copy goes on.
func (b *Backend) stall(m *migration, problem string) {
	m.problem = problem
	if !m.batch() {
		m.status = migrationSuspended
	}
	b.sleep(max(b.timing.Retry, shortestCycle))
}

func (m *migration) interruption() error {
	switch {
	case m.cancelAsked:
		return errCancelled
	case !m.deadline.IsZero() && time.Now().After(m.deadline):
		return errors.New("deadline exceeded")
	}
	return nil
}

// cutOver does not ask whether any host has connected the target's paths.
func (b *Backend) cutOver(m *migration) {
	s, from := m.subsystem, m.subsystem.node
	from.subsystems = without(from.subsystems, s)
	s.node, m.target.subsystems = m.target, append(m.target.subsystems, s)
	for _, v := range s.volumes {
		from.provisionedBytes -= v.size
		m.target.provisionedBytes += v.size
		v.recordNodes()
	}
	for _, snap := range from.cluster.snapshots {
		// A snapshot with clones, or whose volume is gone, stays recorded on the old node.
		if snap.clones == 0 && slices.Contains(s.volumes, snap.volume) {
			snap.node = m.target
		}
	}
	m.phase, m.snapshotsCopied, b.touched = phaseCleanupSource, m.snapshots, true
	b.effect("migration.cutover")
}

// rollBack removes the target side, even when that has become the only side.
func (b *Backend) rollBack(m *migration, cause error) {
	if m.phase == phaseCleanupSource {
		m.subsystem.destroyed = true
	}
	m.phase, m.targetBuilt, b.touched = phaseCleanupTarget, false, true
	b.sleep(b.timing.Migration / 5)
	if errors.Is(cause, errCancelled) && !m.batch() {
		m.status = migrationCancelled
		return
	}
	m.status, m.problem = migrationFailed, cause.Error()
}

// countSnapshots counts those that travel along: the members' own, and a clone's ancestors.
func (s *subsystem) countSnapshots() int {
	count := len(filter(s.node.cluster.snapshots, func(snap *snapshot) bool { return snap.volume.subsystem == s }))
	for _, v := range s.volumes {
		for origin := v.origin; origin != nil && origin.volume.subsystem != s; origin = origin.volume.origin {
			count++
		}
	}
	return count
}
