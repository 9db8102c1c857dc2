package scenario_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/backup/backup"
	"github.com/ballast-storage/ballast/internal/controller/backup/chain"
	"github.com/ballast-storage/ballast/internal/controller/backup/policy"
	"github.com/ballast-storage/ballast/internal/controller/backup/restore"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/test/harness"
)

// timeMachine is a sandbox whose backend and backup controllers share a clock that the test moves.
// The controllers run in this process, since the operator has no flag that changes its time.
type timeMachine struct {
	*harness.Env

	clock *clocktesting.FakePassiveClock
	cache client.Reader
}

func startTimeMachine(t *testing.T) timeMachine {
	t.Helper()
	clock := clocktesting.NewFakePassiveClock(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour))
	env := harness.Start(t, harness.Options{Example: true, Sandbox: sandbox.Options{
		Clock: clock, Timing: "backup=0s,restore=0s,merge=0s,scan=0s,backuppass=5ms,taskretry=5ms",
	}})
	// A node can look as if it were joining just after the activation, and backups wait for such a
	// node. Routes come from a later reading, so that status is not left standing.
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool { return len(cluster.Status.Budget.Routes) == len(env.StorageNodes()) })
	env.WaitIdle()
	for _, node := range env.StorageNodes() {
		awaitAllReady(t, env, &node)
	}
	require.NoError(t, env.Sandbox.StopOperator())

	rest, err := clientcmd.BuildConfigFromFlags("", env.Sandbox.Kubeconfig)
	require.NoError(t, err)
	rest.QPS = -1
	manager, err := ctrl.NewManager(rest, ctrl.Options{
		Scheme: env.Client.Scheme(), Logger: logr.Discard(),
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	require.NoError(t, err)
	backend, err := simplyblock.New(simplyblock.Config{BaseURL: env.Sandbox.BackendURL, Token: storage.Secret(env.Sandbox.AdminToken)})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	timing := deps.Timing{Retry: 200 * time.Millisecond, IdlePoll: 2 * time.Second, Stall: 30 * time.Minute}
	require.NoError(t, volumes.Index(ctx, manager.GetFieldIndexer()))
	require.NoError(t, backupchain.Index(ctx, manager.GetFieldIndexer()))
	shared := deps.Env{
		Client: manager.GetClient(), Live: manager.GetAPIReader(), Events: status.Events{Recorder: manager.GetEventRecorder("ballast")},
		Observer: observer.New(ctx, backend, timing.IdlePoll), Timing: timing, Namespace: sandbox.Namespace,
	}
	catalog := backupchain.NewCatalog(shared, backend)
	require.NoError(t, errors.Join(
		(&backup.Reconciler{Env: shared, Backend: backend, Catalog: catalog, Limit: 8}).SetupWithManager(manager),
		(&backup.Discoverer{Env: shared, Backend: backend, Catalog: catalog}).SetupWithManager(manager),
		(&restore.Reconciler{Env: shared, Backend: backend, Catalog: catalog}).SetupWithManager(manager),
		(&policy.Reconciler{Env: shared, Backend: backend, Catalog: catalog, Limit: 8}).SetupWithManager(manager),
		(&chain.Reconciler{Env: shared, Backend: backend, Catalog: catalog}).SetupWithManager(manager),
	))
	ended := make(chan error)
	go func() { ended <- manager.Start(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
	})
	require.True(t, manager.GetCache().WaitForCacheSync(ctx))
	return timeMachine{env, clock, manager.GetCache()}
}

// advance moves the clock, and wakes the volume's chain as its timer would.
func (m timeMachine) advance(t *testing.T, volume harness.Volume, by time.Duration) {
	t.Helper()
	m.clock.SetTime(m.clock.Now().Add(by))
	patch := `{"metadata":{"annotations":{"ballast.simplyblock.io/reconcile":"` + strconv.FormatInt(m.clock.Now().Unix(), 10) + `"}}}`
	require.NoError(t, m.Client.Patch(t.Context(), harness.Chain(volume), client.RawPatch("application/merge-patch+json", []byte(patch))))
}

// points returns the volume's backups in a phase, newest first.
func (m timeMachine) points(t *testing.T, volume harness.Volume, phase v1alpha1.BackupPhase) []v1alpha1.StorageBackup {
	t.Helper()
	objects, err := backupchain.Of(t.Context(), m.cache, volume.ID)
	require.NoError(t, err)
	objects = slices.DeleteFunc(objects, func(b v1alpha1.StorageBackup) bool { return b.Status.Phase != phase })
	slices.SortFunc(objects, func(a, b v1alpha1.StorageBackup) int { return int(b.Status.S3ID - a.Status.S3ID) })
	return objects
}

// awaitRun waits until a backup that began at the clock's time is in the phase.
func (m timeMachine) awaitRun(t *testing.T, volume harness.Volume, phase v1alpha1.BackupPhase) *v1alpha1.StorageBackup {
	t.Helper()
	var run *v1alpha1.StorageBackup
	found := assert.Eventually(t, func() bool {
		for _, point := range m.points(t, volume, phase) {
			if at := point.Status.StartedAt; at != nil && at.Time.Equal(m.clock.Now()) && point.Status.BackupID != "" {
				run = point.DeepCopy()
			}
		}
		return run != nil
	}, harness.Timeout, 2*time.Millisecond, "no backup of %s is %s", m.clock.Now(), phase)
	if !found {
		t.Fatal(m.For(t).Kubectl("get", "storagebackups,backupchains", "--all-namespaces", "-o", "yaml"))
	}
	return run
}

func (m timeMachine) awaitPoints(t *testing.T, volume harness.Volume, want int) (points []v1alpha1.StorageBackup) {
	t.Helper()
	harness.Eventually(t, func() error {
		if points = m.points(t, volume, v1alpha1.BackupDone); len(points) != want {
			return fmt.Errorf("there are %d restore points, not %d", len(points), want)
		}
		return nil
	})
	return points
}
