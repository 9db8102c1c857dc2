package integration_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/pluginscript"
	"github.com/ballast-storage/ballast/test/prereq"
)

// TestAWholeLife takes one path through each controller, with real path Jobs and real bytes. The operator is
// killed with SIGKILL at its first write to Kubernetes, at its first to the backend, and during a removal.
func TestAWholeLife(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	var box atomic.Pointer[sandbox.Sandbox]
	killAtFirstPost := func(killed *atomic.Bool) sandbox.Middleware {
		return func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost && box.Load() != nil && killed.CompareAndSwap(false, true) {
					assert.NoError(t, box.Load().KillOperator())
					return
				}
				next.ServeHTTP(w, r)
			})
		}
	}
	var atKubernetes, atBackend atomic.Bool
	metricsAddress := loopbackAddress(t)
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{
		WrapKubernetes: killAtFirstPost(&atKubernetes), WrapBackend: killAtFirstPost(&atBackend),
		OperatorArgs: []string{"--metrics-bind-address=" + metricsAddress, "--metrics-secure=false"},
	}})
	box.Store(env.Sandbox)
	env.CreateExample(sandbox.Example{Volumes: 4})
	assert.True(t, atKubernetes.Load())
	assert.True(t, atBackend.Load())

	// The scripts expect the cluster as it was built. Only the last changes the storage.
	scripts := newScripts(t, env)
	for _, name := range []string{"status", "mistakes", "report", "dry-run", "interrupt"} {
		step(t, env, "plugin "+name, func(t *testing.T, _ *harness.Env) { scripts.Run(t, filepath.Join("testdata", name+".txtar")) })
	}
	step(t, env, "a backup is restored, and a policy makes another", backsUpAndRestores)
	step(t, env, "the documented command lists the clones", listsClones)

	workload := env.StartWorkload(env.Volumes[0], env.Volumes[3])
	step(t, env, "kubectl waits for a restart", func(_ *testing.T, env *harness.Env) {
		env.Create(harness.Op("restart", v1alpha1.ActionRestart, env.StorageNodes()[1]))
		env.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "snops/restart")
	})
	step(t, env, "kubectl waits for a rolling restart", func(_ *testing.T, env *harness.Env) {
		env.Create(harness.ClusterOp("roll", v1alpha1.ClusterRollingRestart))
		env.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "scops/roll")
	})
	step(t, env, "a node is relocated", func(t *testing.T, env *harness.Env) {
		node := env.StorageNodes()[3]
		op := harness.Op("relocate", v1alpha1.ActionMigrate, node)
		op.Spec.TargetWorkerNode = harness.Worker(5)
		env.Run(op)
		env.Get(&node)
		assert.Equal(t, harness.Worker(5), node.Spec.WorkerNode)
	})
	step(t, env, "a file copied with nbdcopy survives its node", survivesARemoval)
	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)

	step(t, env, "probes feed the rebalancer", func(t *testing.T, env *harness.Env) { probesLatency(t, env, metricsAddress) })
}

func newScripts(t *testing.T, env *harness.Env) *pluginscript.Scripts {
	scripts := pluginscript.New(t, env)
	variables := env.PluginEnvironment()
	scripts.Variables = append(scripts.Variables, variables...)
	kubectl := func(ts *testscript.TestScript, args []string) pluginscript.Result {
		var stdout, stderr strings.Builder
		command := exec.CommandContext(t.Context(), filepath.Join(env.Sandbox.KubeBin, "kubectl"), args...)
		command.Dir, command.Env, command.Stdout, command.Stderr = ts.MkAbs("."), variables, &stdout, &stderr
		err := command.Run()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			ts.Check(err)
		}
		return pluginscript.Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: command.ProcessState.ExitCode()}
	}
	scripts.Programs = map[string]pluginscript.Program{"kubectl": kubectl}
	return scripts
}

func backsUpAndRestores(t *testing.T, env *harness.Env) {
	volume, data := env.Volumes[2], harness.Pattern(1, 1<<20)
	env.Write(volume, 0, data)
	restore := harness.Restore("copy", env.BackUp("by-hand", volume))
	env.Create(restore)
	env.RequireData(env.Restored(restore), data)

	policy := &v1alpha1.BackupPolicy{ObjectMeta: harness.Meta("daily")}
	policy.Spec = v1alpha1.BackupPolicySpec{ClusterName: sandbox.ExampleCluster, Schedule: "24h,7"}
	env.Create(policy)
	env.Annotate(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(env.Volumes[1].Name)}, v1alpha1.AnnotationBackupPolicy, policy.Name)
	env.Eventually(func() error {
		var backups v1alpha1.StorageBackupList
		require.NoError(t, env.Client.List(t.Context(), &backups))
		scheduled := func(b v1alpha1.StorageBackup) bool {
			return b.Name != "by-hand" && b.Status.Phase == v1alpha1.BackupDone
		}
		if !slices.ContainsFunc(backups.Items, scheduled) {
			return errors.New("the policy has made no backup")
		}
		return nil
	})
}

func listsClones(_ *testing.T, env *harness.Env) {
	volume := env.Volumes[2]
	volumes := "/clusters/" + volume.ClusterID + "/storage-pools/" + volume.Pool + "/volumes/"
	snapshot := env.REST(http.MethodPost, volumes+volume.ID+"/snapshots", body{"name": "golden"}, nil)
	env.REST(http.MethodPost, volumes, body{"name": "clone", "snapshot_id": path.Base(snapshot)}, nil)
	env.Eventually(func() error {
		clones := env.Kubectl("get", "simplyblocklvol", "cluster-volumes", "-o",
			`jsonpath={.status.lvols[?(@.clonedFromSnapshot!="")].lvolName}`)
		if clones != "clone" {
			return fmt.Errorf("the clones are %q", clones)
		}
		return nil
	})
}

func survivesARemoval(t *testing.T, env *harness.Env) {
	nbdcopy := prereq.Program(t, "nbdcopy")
	node := env.StorageNodes()[0]
	volume := env.AddVolume("file", harness.VolumeOptions{StorageNode: node.Status.UUID})
	content := harness.Pattern(2, 8<<20)
	in, out := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(in, content, 0o600))
	copyWithNBD := func(from, to string) {
		output, err := exec.CommandContext(t.Context(), nbdcopy, from, to).CombinedOutput()
		require.NoError(t, err, string(output))
	}

	copyWithNBD(in, volume.URL)
	env.Backend.HoldMigrations(true)
	op := harness.Op("retire", v1alpha1.ActionRemove, node)
	env.Create(op)
	env.WaitFor(op, func() bool { return op.Status.SubPhase == v1alpha1.SubPhaseMigrating })
	env.KillOperator()
	env.Backend.HoldMigrations(false)
	env.OpEnds(op, v1alpha1.OpsSucceeded)
	copyWithNBD(volume.URL, out)

	file, err := os.Open(out)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	back := make([]byte, len(content))
	_, err = io.ReadFull(file, back)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(content, back))
}

func probesLatency(t *testing.T, env *harness.Env, metricsAddress string) {
	cluster := env.Cluster()
	env.Edit(cluster, func() {
		cluster.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{
			Enabled: new(true), MigrationEnabled: new(false), EvaluationInterval: "200ms", MetricsBackend: v1alpha1.MetricsControlPlane,
			LatencyBenchmarkEnabled: new(true), LatencyBenchmarkInterval: "5s",
		}
	})
	env.Eventually(func() error {
		_, page := getMetrics(t, "http://"+metricsAddress, "")
		if !harness.ContainsAll(page, "\nballast_leader 1\n", "\nsimplyblock_rebalancer_node_latency_deviation_pct{") {
			return errors.New("no node's latency is exported")
		}
		return nil
	})
}
