package migration

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// lateConsumerWarning tells of a risk that cannot be checked: the backend picks the moment of the cutover, and a kubelet
// waits for no Job.
func (s *migrationScope) lateConsumerWarning() string {
	when := "if the cutover comes within seconds of that"
	if len(s.m.Status.Connections) == 0 {
		when = "at the cutover"
	}
	return "avoid starting a pod with this volume until the copy ends: " + when + ", its I/O stalls until Ballast has connected the new paths"
}

// checkLateConsumers gives the new paths to pods that arrived after the copy began. The CSI driver
// connects only the source's until the cutover.
//
// The backend names the new paths beforehand only to whoever prepared the migration, and not always then. Otherwise they
// are known from the cutover on.
func (s *migrationScope) checkLateConsumers(ctx context.Context, state *storage.State, consumers consumers) (pathjob.Checks, error) {
	var reachable []volumes.Consumer
	for _, consumer := range consumers {
		alive, err := topology.WorkerAlive(ctx, s.Client, consumer.Worker)
		if err != nil {
			return pathjob.Checks{}, err
		}
		if alive {
			reachable = append(reachable, consumer)
		}
	}
	volume, _ := state.Volume(s.m.Status.VolumeUUID)
	cutOver := volume.NodeID == s.target
	if len(s.m.Status.Connections) == 0 {
		if !cutOver || len(reachable) == 0 {
			return pathjob.Checks{}, nil
		}
		if err := s.findPaths(ctx, state, volume); err != nil {
			return pathjob.Checks{}, err
		}
	}
	checks, err := s.checkPaths(ctx, reachable)
	if err != nil {
		return checks, err
	}
	for _, failure := range checks.Failures {
		if !slices.Contains(s.m.Status.Blockers, failure) {
			s.warn(v1alpha1.EventPathsNotReady, "%s; trying again, or restart that worker's pods of this volume after the cutover", failure)
		}
	}
	// The Job may have failed on a path to a node that has gone down since, which the next one must leave out.
	if cutOver && len(checks.Failures) > 0 {
		if err := s.findPaths(ctx, state, volume); err != nil {
			return checks, err
		}
	}
	// A rollback is no longer possible, so delete a failed Job to have it run again.
	return checks, pathjob.Delete(ctx, s.Client, s.m, func(job *batchv1.Job) bool { return pathjob.FailedFor(job, s.Timing.Retry) })
}

// findPaths records the paths through the nodes that serve the volume after its cutover. It waits if there are none.
func (s *migrationScope) findPaths(ctx context.Context, state *storage.State, volume storage.Volume) error {
	paths, err := pathjob.NewFinder(s.backend, s.m.Status.ClusterUUID, state).Paths(ctx, volume)
	switch {
	case err != nil:
		return status.Unreadable(fmt.Errorf("finding the new paths of %s: %w", volume, err))
	case len(paths) == 0:
		return status.Blocked("the volume has moved, but its pods cannot be given the new paths",
			fmt.Sprintf("no node serves it; bring %s back, or delete the pods", state.NodeName(s.target)))
	}
	s.m.Status.Connections = pathjob.Connections(paths)
	return nil
}
