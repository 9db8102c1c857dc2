package backup_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// longRun describes a cluster that is left alone for days. Its idle cycles are long, since each costs processor time.
func longRun() sim.Options {
	return sim.Options{Example: &sandbox.Example{}, OperatorArgs: []string{"--idle-poll-interval=30m"}}
}

// schedule follows the scheduled backups of one volume.
type schedule struct {
	t      *testing.T
	env    *sim.Env
	volume harness.Volume
	// last is when the run began that nextRun last returned.
	last *metav1.Time
}

// watchSchedule lengthens the backend's idle cycles, and waits until one of the policy's daily periods begins.
// The next run is then a whole day away, whatever the policy's name.
func watchSchedule(t *testing.T, env *sim.Env, volume harness.Volume, policy string) *schedule {
	t.Helper()
	s := newSchedule(t, env, volume)
	_, next := retention.Slot(volume.Namespace+"/"+policy, day, time.Now())
	s.skip(time.Until(next))
	return s
}

func newSchedule(t *testing.T, env *sim.Env, volume harness.Volume) *schedule {
	t.Helper()
	env.Timeout = 2 * day
	env.SetTiming(func(timing *backend.Timing) {
		timing.Monitor, timing.Health, timing.AgentWait = 2*time.Minute, time.Hour, 6*time.Hour
	})
	return &schedule{t: t, env: env, volume: volume}
}

// skip lets time pass while the operator is down.
func (s *schedule) skip(duration time.Duration) {
	s.env.StopOperator()
	s.env.Pass(duration)
	s.env.StartOperator()
}

// follow has the PVC name a policy, or none.
func (s *schedule) follow(policy string) {
	s.env.Annotate(harness.PVC(s.volume), v1alpha1.AnnotationBackupPolicy, policy)
}

// backups returns those of the volume's backups that match, newest first.
func (s *schedule) backups(match func(v1alpha1.StorageBackup) bool) []v1alpha1.StorageBackup {
	s.t.Helper()
	var list v1alpha1.StorageBackupList
	require.NoError(s.t, s.env.Client.List(s.t.Context(), &list))
	found := slices.DeleteFunc(list.Items, func(b v1alpha1.StorageBackup) bool { return b.Status.LvolID != s.volume.ID || !match(b) })
	slices.SortFunc(found, func(a, b v1alpha1.StorageBackup) int { return int(b.Status.S3ID - a.Status.S3ID) })
	return found
}

// nextRun waits for the next scheduled backup, and requires it to reach the backend and then the phase.
func (s *schedule) nextRun(phase v1alpha1.BackupPhase) *v1alpha1.StorageBackup {
	s.t.Helper()
	chain := harness.Chain(s.volume)
	s.env.WaitFor(chain, func() bool { return !chain.Status.LastRunAt.Equal(s.last) })
	s.last = chain.Status.LastRunAt
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("StorageBackupList"))
	require.NoError(s.t, s.env.Client.List(s.t.Context(), &list, client.HasLabels{v1alpha1.LabelScheduled}))
	newest := slices.MaxFunc(list.Items, func(a, b metav1.PartialObjectMetadata) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	require.WithinDuration(s.t, s.last.Time, newest.CreationTimestamp.Time, time.Second)
	run := &v1alpha1.StorageBackup{ObjectMeta: newest.ObjectMeta}
	s.env.WaitFor(run, func() bool {
		arrived := run.Status.Phase == phase && run.Status.BackupID != ""
		return arrived || !run.Status.Phase.Open()
	})
	require.Equal(s.t, phase, run.Status.Phase, run.Status.Message)
	require.NotEmpty(s.t, run.Status.BackupID)
	return run
}

// days waits for that many good backups, and requires them to be a day apart.
func (s *schedule) days(count int) {
	s.t.Helper()
	for range count {
		before := s.last.Time
		s.nextRun(v1alpha1.BackupDone)
		require.WithinDuration(s.t, before.Add(day), s.last.Time, time.Hour)
	}
}

// awaitCount waits until that many backups are in the phase, and returns them, newest first.
// It fails if it takes the next day's run to get there.
func (s *schedule) awaitCount(phase v1alpha1.BackupPhase, want int) (found []v1alpha1.StorageBackup) {
	s.t.Helper()
	began := time.Now()
	s.env.Eventually(func() error {
		if found = s.backups(func(b v1alpha1.StorageBackup) bool { return b.Status.Phase == phase }); len(found) != want {
			require.Less(s.t, time.Since(began), day/4, "%d backups are %s, not %d", len(found), phase, want)
			return errors.New("not yet")
		}
		return nil
	})
	return found
}

// awaitPoints is awaitCount for the restore points.
func (s *schedule) awaitPoints(want int) []v1alpha1.StorageBackup {
	s.t.Helper()
	return s.awaitCount(v1alpha1.BackupDone, want)
}

// gauge reads the volume's series of a metric. The gauges belong to the process, and simulations with one seed have
// the same UUIDs, so a test that reads them uses sim.Simulate and does not run in parallel.
func (s *schedule) gauge(name string) float64 {
	s.t.Helper()
	registries := prometheus.Gatherers{s.env.Metrics(), ctrlmetrics.Registry}
	values := harness.MetricValues(s.t, registries, name, map[string]string{"pvc": s.volume.Name})
	require.Len(s.t, values, 1, name)
	return values[0]
}
