package migration

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// consumers are the pods that use any volume of the subsystem.
type consumers []volumes.Consumer

func (s *migrationScope) consumers(ctx context.Context, state *storage.State, live bool) (consumers, error) {
	pvcs, err := volumes.PVCsOf(ctx, s.Client, state.Subsystem(s.m.Status.SubsystemNQN))
	switch {
	case err != nil:
		return nil, err
	case live:
		return s.livePods.Consumers(ctx, s.Live, pvcs)
	}
	return volumes.CachedConsumers(ctx, s.Client, pvcs)
}

// obstacles lists the reasons why the subsystem cannot migrate, apart from its pods.
func (s *migrationScope) obstacles(ctx context.Context, state *storage.State, volume storage.Volume) ([]string, error) {
	members := slices.DeleteFunc(state.Subsystem(volume.NQN), func(v storage.Volume) bool { return v.Deleting })
	bindings, err := volumes.Bindings(ctx, s.Client, members)
	blockers := placement.MigrationBlockers(state, volume, s.target)
	if unmanaged := slices.DeleteFunc(members, func(v storage.Volume) bool { return bindings[v.ID].PV != "" }); len(unmanaged) > 0 {
		blockers = append(
			blockers,
			fmt.Sprintf(
				"there is no PV for %s in the same subsystem, so its users would lose it at the cutover; give it a PV, or delete it",
				prose.Names(unmanaged),
			),
		)
	}
	return blockers, err
}

func (u consumers) attached() consumers {
	return slices.DeleteFunc(slices.Clone(u), func(c volumes.Consumer) bool { return !c.Attached })
}

// blockers names the pods that are starting. A Job would find their worker not connected and pass,
// and the old paths that it connects a moment later would end at the cutover.
func (u consumers) blockers() []string {
	starting := slices.DeleteFunc(slices.Clone(u), func(c volumes.Consumer) bool { return c.Attached })
	if len(starting) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("pod %s is still attaching the volume; wait for it to start, or delete it", prose.Names(starting))}
}
