package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// The backend lets a DH-CHAP restriction lapse in two ways, and its records show neither:
//   - A node that restarts admits the pool's hosts again, but without asking for the key.
//   - A subsystem that is built on another node, as by a migration, may admit any host.
//
// Only removing a host and adding it again brings the key back. That drops the host's connections,
// so Ballast reports a lapse and leaves the moment to the user.

// rounding is how far a node's start, worked out from its uptime, and a stored time can be apart
// although they are the same moment.
const rounding = 2 * time.Second

// checkRestriction keeps status.restriction and the condition Restricted.
func (s *poolScope) checkRestriction(ctx context.Context, admittedBefore []string) error {
	pool, have := s.pool, s.next.have
	if !have.DHCHAP || len(have.AllowedHosts) == 0 {
		pool.Status.Restriction = nil
		if len(pool.Spec.AllowedNodes) == 0 {
			meta.RemoveStatusCondition(&pool.Status.Conditions, v1alpha1.ConditionRestricted)
		} else {
			status.SetCondition(pool, v1alpha1.ConditionRestricted, false, v1alpha1.ReasonNoEffect,
				"the backend admits any host. It restricts only a pool that was created with dhchap: true, and that has its hosts; "+
					"use a new pool, or remove spec.allowedNodes")
		}
		return nil
	}
	tracker := tracker{state: s.state, pool: have, createdAt: s.use.createdAt, last: pool.Status.Restriction}
	gotFirstHosts := tracker.last == nil && !s.want.adoption.now && len(admittedBefore) == 0
	tracker.wasOpen = s.foundOpen || gotFirstHosts
	record, unseen := tracker.track(admittedBefore, pool.Status.AllowedNodes)

	for i := range record.Subsystems {
		if subsystem := &record.Subsystems[i]; unseen.Has(subsystem.NQN) && !subsystem.Open {
			migrated, err := s.everMigrated(ctx, subsystem.NQN)
			if err != nil {
				return status.BackendError("reading which of the pool's volumes have moved", err)
			}
			subsystem.Open = migrated
		}
	}
	pool.Status.Restriction = record
	if found := lapses(record, s.state, pool.Status.AllowedNodes); len(found) > 0 {
		status.SetCondition(pool, v1alpha1.ConditionRestricted, false, v1alpha1.ReasonRestrictionLapsed,
			strings.Join(found, ". "))
	} else {
		status.SetCondition(pool, v1alpha1.ConditionRestricted, true, v1alpha1.ReasonRestrictionEnforced,
			"every volume demands an admitted host and the pool's key")
	}
	return nil
}

func (s *poolScope) everMigrated(ctx context.Context, nqn string) (bool, error) {
	migrations, err := s.backend.Migrations(ctx, s.cluster.Status.UUID, nqn)
	if simplyblock.IsNotFound(err) {
		return false, nil
	}
	done := func(m storage.Migration) bool { return m.State == storage.MigrationDone }
	return slices.ContainsFunc(migrations, done), err
}

// lapseMessage returns the message of the condition Restricted if the restriction has lapsed, or "".
func lapseMessage(pool *v1alpha1.StoragePool) string {
	condition := meta.FindStatusCondition(pool.Status.Conditions, v1alpha1.ConditionRestricted)
	if condition == nil || condition.Reason != v1alpha1.ReasonRestrictionLapsed {
		return ""
	}
	return condition.Message
}

// tracker carries a pool's record over to a new cluster state.
type tracker struct {
	state     *storage.State
	pool      storage.Pool
	createdAt map[string]time.Time
	// last is nil if there is no record yet.
	last *v1alpha1.PoolRestriction
	// wasOpen means that the pool has just got its first hosts. Its volumes go on admitting any.
	wasOpen bool
}

// track returns the new record, and the NQNs of the subsystems that the last one lacked.
func (t tracker) track(admittedBefore, admitted []string) (*v1alpha1.PoolRestriction, sets.Set[string]) {
	known := map[string]v1alpha1.RestrictedSubsystem{}
	if t.last != nil {
		for _, subsystem := range t.last.Subsystems {
			known[subsystem.NQN] = subsystem
		}
	}
	record, unseen := &v1alpha1.PoolRestriction{}, sets.New[string]()
	members := bySubsystem(t.state)
	for _, nqn := range slices.Sorted(maps.Keys(members)) {
		volumes := members[nqn]
		subsystem, seen := known[nqn]
		// A volume that is still being made may not have its hosts yet.
		counts := func(v storage.Volume) bool {
			settled := seen || v.Ready
			return v.PoolID == t.pool.ID && settled
		}
		if !slices.ContainsFunc(volumes, counts) {
			continue
		}
		nodes := t.state.Holders(volumes[0])
		if !seen {
			unseen.Insert(nqn)
			subsystem = v1alpha1.RestrictedSubsystem{
				NQN: nqn, Nodes: nodes, CreatedAt: t.creation(volumes), Open: t.wasOpen,
			}
		}
		rebuilt := !sets.New(subsystem.Nodes...).HasAll(nodes...)
		subsystem.Open = subsystem.Open || rebuilt || !t.restricts(volumes)
		record.Subsystems = append(record.Subsystems, subsystem)
	}
	if t.last == nil || len(record.Subsystems) == 0 {
		return record, unseen
	}
	record.AdmittedAt = map[string]metav1.Time{}
	for _, worker := range admitted {
		if !slices.Contains(admittedBefore, worker) {
			record.AdmittedAt[worker] = metav1.NewTime(t.state.ReadAt)
		} else if at, found := t.last.AdmittedAt[worker]; found {
			record.AdmittedAt[worker] = at
		}
	}
	return record, unseen
}

// restricts reports whether a subsystem has a list of hosts, and only this pool's volumes.
func (t tracker) restricts(volumes []storage.Volume) bool {
	listed := slices.ContainsFunc(volumes, func(v storage.Volume) bool { return len(v.AllowedHosts) > 0 })
	foreign := slices.ContainsFunc(volumes, func(v storage.Volume) bool { return v.PoolID != t.pool.ID })
	return listed && !foreign
}

// creation dates a subsystem by its oldest PV. A subsystem without PVs counts as created now, except
// in a pool's first record, where its age is unknown (nil).
func (t tracker) creation(volumes []storage.Volume) *metav1.Time {
	oldest := t.state.ReadAt
	for _, volume := range volumes {
		switch at, hasPV := t.createdAt[volume.ID]; {
		case !hasPV && t.last == nil:
			return nil
		case hasPV && at.Before(oldest):
			oldest = at
		}
	}
	return new(metav1.NewTime(oldest))
}

// lapses describes where the restriction no longer holds, with the remedies.
func lapses(record *v1alpha1.PoolRestriction, state *storage.State, admitted []string) []string {
	var (
		open        []storage.Volume
		lastRestart time.Time
	)
	members, restarted := bySubsystem(state), sets.New[string]()
	for _, subsystem := range record.Subsystems {
		if subsystem.Open {
			open = append(open, members[subsystem.NQN]...)
			continue
		}
		for _, id := range subsystem.Nodes {
			// A node that is not online has no uptime. It counts as starting now, since it may.
			node, _ := state.Node(id)
			start := state.ReadAt.Add(-node.Uptime - rounding)
			if subsystem.CreatedAt != nil && !start.After(subsystem.CreatedAt.Time) {
				continue
			}
			restarted.Insert(state.NodeName(id))
			if start.After(lastRestart) {
				lastRestart = start
			}
		}
	}
	keyless := slices.DeleteFunc(slices.Clone(admitted), func(worker string) bool {
		return !lastRestart.After(record.AdmittedAt[worker].Time)
	})
	var found []string
	if len(open) > 0 {
		found = append(found, fmt.Sprintf(
			"Any host may be able to connect to %s: the backend does not restrict a volume that has moved, has "+
				"a new standby, is older than spec.allowedNodes or shares a subsystem with another pool. Copy the "+
				"data to a new PVC", prose.Names(open)))
	}
	if len(keyless) > 0 {
		found = append(found, fmt.Sprintf(
			"A host that gives the NQN of %s may need no key: the backend leaves the keys out when a node "+
				"restarts, and %s has been away. For one worker at a time, drain it, take it out of "+
				"spec.allowedNodes until it leaves status.allowedNodes, and list it again", prose.List(keyless),
			prose.List(sets.List(restarted))))
	}
	return found
}

func bySubsystem(state *storage.State) map[string][]storage.Volume {
	members := map[string][]storage.Volume{}
	for _, volume := range state.Volumes {
		members[volume.NQN] = append(members[volume.NQN], volume)
	}
	return members
}
