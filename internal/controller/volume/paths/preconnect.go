package paths

import (
	"context"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// mountPatience is a little more than the longest pause between a kubelet's attempts to mount. If the pod still waits by then, its path
// may have been lost again.
const mountPatience = 3 * time.Minute

// unmountable returns the volumes that are served, but on no path that the CSI driver is told of. It leaves out those that are
// restricted to some hosts, since only the driver has a worker's name and secrets.
func unmountable(state *storage.State) []storage.Volume {
	return slices.DeleteFunc(listedWithRemovedStandby(state), func(v storage.Volume) bool {
		primary, _ := state.Node(v.NodeID)
		return primary.Serving() || !v.Ready || len(state.Servers(v)) == 0 || len(v.AllowedHosts) > 0
	})
}

// preconnect connects the new standby on the workers where a pod waits for such a volume. The driver takes any path that it finds there.
// It reports whether a pod waits, and what is in the way.
func (r *Reconciler) preconnect(
	ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State, jobs []batchv1.Job,
) (waiting bool, problems []string, err error) {
	mounts, err := volumes.AwaitedMounts(ctx, r.Client, unmountable(state))
	if err != nil {
		return false, nil, err
	}
	var checks pathjob.Checks
	for _, mount := range mounts {
		job := manifest.PathJob{
			Action: manifest.PreconnectPaths, Owner: cluster, OwnerKind: "StorageCluster", Subject: mount.Volume.ID,
			Worker: mount.Worker, Image: r.Image, PullSecrets: r.PullSecrets,
			Occasion: mount.Fingerprint() + strings.Join(state.Routes()[mount.Volume.NodeID], ","),
		}
		finder := pathjob.NewFinder(r.Backend, cluster.Status.UUID, state) // One holds the port of one primary.
		if i := slices.IndexFunc(jobs, func(j batchv1.Job) bool { return j.Name == job.Name() }); i >= 0 {
			err = r.followPreconnect(ctx, &jobs[i], &checks)
		} else if job.Connections, err = finder.Connections(ctx, []volumes.Mount{mount}); err == nil {
			err = checks.Create(ctx, r.Client, job)
		}
		if err != nil {
			checks.Failures = append(checks.Failures, err.Error())
		}
	}
	return len(mounts) > 0, slices.Concat(checks.Failures, checks.Problems), nil
}

// followPreconnect deletes a Job that has not helped, so that it runs again.
func (r *Reconciler) followPreconnect(ctx context.Context, job *batchv1.Job, checks *pathjob.Checks) error {
	succeeded, err := checks.Inspect(ctx, r.Client, job, manifest.PreconnectPaths)
	if pathjob.FailedFor(job, r.Timing.Retry) || succeeded && time.Since(job.CreationTimestamp.Time) > mountPatience {
		return pathjob.DeleteOne(ctx, r.Client, job)
	}
	return err
}
