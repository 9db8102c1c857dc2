//go:build e2e

package badday_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestAnObjectThatCannotBeDecodedStopsNothingElse(t *testing.T) {
	env := start(t, sandbox.Options{})
	file := filepath.Join(t.TempDir(), "backup.yaml")
	require.NoError(t, os.WriteFile(file, []byte(`
apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageBackup
metadata: {name: endless}
spec: {clusterName: simplyblock-cluster, pvcRef: {name: data}, activeDeadlineSeconds: 9999999999}
`), 0o600))
	refused(t, env, "spec.activeDeadlineSeconds", "apply", "-f", file)

	// This is the schema under which such an object could be stored.
	const field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/activeDeadlineSeconds"
	env.Kubectl("patch", "crd", "storagebackups.storage.simplyblock.io", "--type=json", "-p",
		`[{"op":"replace","path":"`+field+`","value":{"type":"integer"}}]`)
	env.Eventually(func() error {
		_, err := env.TryKubectl("apply", "-f", file)
		return err
	})
	env.KillOperator()
	env.Kubectl("wait", "storagebackup/endless", "--for=condition=Stalled", "--timeout=60s")
	env.BackUp("sound", env.AddVolume("data", harness.VolumeOptions{}))
	env.Kubectl(harness.DrainArgs(one)...)
	env.Kubectl("delete", "storagebackup/endless", "--timeout=30s")
}

func TestRequestsRunOnceEach(t *testing.T) {
	env := start(t, sandbox.Options{})
	node, effects := env.StorageNodes()[0], env.Effects()
	restored := harness.Op("restored", v1alpha1.ActionShutdown, node)
	restored.Labels = map[string]string{"velero.io/restore-name": "last-night"}
	env.Create(restored)
	env.OpEnds(restored, v1alpha1.OpsFailed)
	assert.Empty(t, effects())

	for range 2 {
		op := harness.Op("restart", v1alpha1.ActionRestart, node)
		op.Labels = map[string]string{"app.kubernetes.io/instance": "storage"}
		env.Run(op)
		env.Kubectl("delete", "storagenodeops", op.Name)
	}
	assert.Equal(t, 2, effects()["node.restart"])
}

func TestAQuotaIsPassedOrNamed(t *testing.T) {
	env := start(t, sandbox.Options{})
	volume := env.AddVolume("data", harness.VolumeOptions{Worker: harness.Worker(5)})
	env.WaitForPaths()
	quota := &corev1.ResourceQuota{ObjectMeta: harness.Meta("team")}
	env.Create(quota)
	// The sandbox runs no quota controller, which would write this status.
	limit := func(cpu string) {
		quota.Status.Hard = corev1.ResourceList{corev1.ResourceLimitsCPU: resource.MustParse(cpu)}
		quota.Status.Used = corev1.ResourceList{corev1.ResourceLimitsCPU: resource.MustParse("0")}
		require.NoError(t, env.Client.Status().Update(t.Context(), quota))
	}
	limit("1m")
	move := harness.Migration("move", volume, env.Elsewhere(volume).Status.UUID)
	env.Create(move)
	env.MigrationSays(move, "exceeded quota: team")
	limit("100")
	env.MigrationEnds(move, v1alpha1.MigrationCompleted)
}

func TestPoolsKeepTheirPromises(t *testing.T) {
	env := start(t, sandbox.Options{})
	pool := func(name string, spec v1alpha1.StoragePoolSpec) *v1alpha1.StoragePool {
		spec.ClusterName = sandbox.ExampleCluster
		return &v1alpha1.StoragePool{ObjectMeta: harness.Meta(name), Spec: spec}
	}
	limited := pool("limited", v1alpha1.StoragePoolSpec{QoS: &v1alpha1.PoolQoS{IOPS: 1000}})
	env.Create(limited, pool("open", v1alpha1.StoragePoolSpec{AllowedNodes: []string{one}}))
	env.Kubectl("wait", "storagepool/open", "--for=condition=Stalled", "--timeout=30s")
	env.Kubectl("wait", "storagepool/limited", "--for=condition=Ready", "--timeout=30s")
	env.Kubectl("wait", "storagenodeset", "--all", "--for=condition=AgentsAuthenticate=false", "--timeout=0")

	host := env.NodeOf(env.AddVolume("db", harness.VolumeOptions{Class: "simplyblock-simplyblock-simplyblock-cluster-limited"}))
	env.WaitFor(limited, func() bool { return limited.Status.QoS.Host == host })
	output, err := ballast(t, env, "node", "remove", host, "--yes", "--timeout=10s")
	require.Error(t, err)
	assert.Contains(t, strings.Join(strings.Fields(output), " "), "can make volumes only on")
	assert.Zero(t, env.Backend.Stats().Effects["node.suspend"])
}

func TestThePluginDoesWhatItSays(t *testing.T) {
	env := start(t, sandbox.Options{})
	env.AddVolume("data", harness.VolumeOptions{})

	output, err := ballast(t, env, "--namespace=default", "volume", "move", "data", "--to", "worker-3")
	require.Error(t, err)
	assert.Contains(t, output, "default")
	assert.Contains(t, env.Kubectl("get", "volumemigrations"), "No resources")

	env.Kubectl("annotate", "pvc", "data", "simplyblock.io/backup-policy=a\x1b[2Jb")
	env.Eventually(func() error {
		if output, err = ballast(t, env, "why", "pvc/data"); !strings.Contains(output, "[2J") {
			return errors.Join(err, errors.New(output))
		}
		return nil
	})
	assert.NotContains(t, output, "\x1b")

	env.SetTiming(func(timing *backend.Timing) { timing.Restart = 10 * time.Second })
	op := harness.Op("restart", v1alpha1.ActionRestart, env.StorageNodes()[2])
	env.Create(op)
	env.WaitFor(op, func() bool { return op.Status.Step == "Starting" })
	env.KillWorker(three)
	output, err = ballast(t, env, "cancel", op.Name, "--timeout=20s")
	require.Error(t, err)
	assert.NotContains(t, output, "Cancelled")
}
