package migration

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

func (s *migrationScope) job(action manifest.PathAction, worker, occasion string) manifest.PathJob {
	st := s.m.Status
	return manifest.PathJob{
		Action: action, Owner: s.m, OwnerKind: "VolumeMigration", Subject: st.MigrationUUID, Occasion: occasion,
		Worker: worker, Image: s.image, PullSecrets: s.PullSecrets, Subsystem: st.SubsystemNQN, Connections: st.Connections,
		Continued: st.Phase == v1alpha1.MigrationRunning,
	}
}

// checkPaths keeps one validation Job running on each of the consumers' workers. A worker gets its Job only once the
// stored status names it, so that a rollback knows where paths may be left.
func (s *migrationScope) checkPaths(ctx context.Context, consumers consumers) (pathjob.Checks, error) {
	st := &s.m.Status
	var checks pathjob.Checks
	podsByWorker := volumes.ByWorker(consumers)
	for _, worker := range slices.Sorted(maps.Keys(podsByWorker)) {
		// A reboot loses the target's paths, and the CSI driver connects only the source's again.
		var machine corev1.Node
		if err := s.Client.Get(ctx, client.ObjectKey{Name: worker}, &machine); client.IgnoreNotFound(err) != nil {
			return checks, fmt.Errorf("reading worker %s: %w", worker, err)
		}
		session := volumes.SessionOf(&machine)
		job := s.job(manifest.ValidatePaths, worker, podsByWorker[worker]+"/"+session)
		i := slices.IndexFunc(st.ValidationJobs, func(j v1alpha1.ValidationJob) bool { return j.Node == worker })
		if i < 0 {
			i = len(st.ValidationJobs)
			st.ValidationJobs = append(st.ValidationJobs, v1alpha1.ValidationJob{})
		}
		entry := &st.ValidationJobs[i]
		// A worker that is not Ready can run no Job, and keeps its check until it is back.
		if keeps := session == "" && entry.Succeeded; !keeps && entry.JobName != job.Name() {
			*entry = v1alpha1.ValidationJob{Node: worker, JobName: job.Name()}
		}
		var err error
		switch {
		case !records(s.writer.Saved().Status, worker):
			checks.Waiting = append(checks.Waiting, worker)
		case !entry.Succeeded:
			if entry.Succeeded, err = checks.Ensure(ctx, s.Client, job); err != nil {
				return checks, err
			}
		}
	}
	return checks, nil
}

// recordWorkers names the consumers' workers ahead of their Jobs, which saves those a write of their own.
func (s *migrationScope) recordWorkers(ctx context.Context, state *storage.State) error {
	consumers, err := s.consumers(ctx, state, false)
	for _, worker := range slices.Sorted(maps.Keys(volumes.ByWorker(consumers.attached()))) {
		if !records(s.m.Status, worker) {
			s.m.Status.ValidationJobs = append(s.m.Status.ValidationJobs, v1alpha1.ValidationJob{Node: worker})
		}
	}
	return err
}

// releasePaths disconnects the target's paths on every worker that was asked to connect them. On
// a dead worker they time out by themselves, as they do if a crash has lost the draft that listed them.
func (s *migrationScope) releasePaths(ctx context.Context) (pathjob.Checks, error) {
	var checks pathjob.Checks
	if err := pathjob.Delete(ctx, s.Client, s.m, func(job *batchv1.Job) bool {
		return strings.HasPrefix(job.Name, "vmig-"+string(manifest.ValidatePaths)) && job.Status.Succeeded+job.Status.Failed == 0
	}); err != nil {
		return checks, err
	}
	for _, entry := range s.m.Status.ValidationJobs {
		alive, err := topology.WorkerAlive(ctx, s.Client, entry.Node)
		if alive && len(s.m.Status.Connections) > 0 {
			_, err = checks.Ensure(ctx, s.Client, s.job(manifest.ReleasePaths, entry.Node, ""))
		}
		if err != nil {
			return checks, err
		}
	}
	return checks, nil
}
