package scenario_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// outside makes volumes and snapshots behind Kubernetes' back.
type outside struct {
	env  *harness.Env
	pool string
}

type outsideRequest struct {
	Name     string `json:"name"`
	Size     string `json:"size,omitempty"`
	Node     string `json:"host_id,omitempty"`
	Snapshot string `json:"snapshot_id,omitempty"`
	HAType   string `json:"ha_type,omitempty"`
}

func outsideOf(env *harness.Env) outside {
	return outside{env, "/clusters/" + env.Volumes[0].ClusterID + "/storage-pools/" + env.Volumes[0].Pool}
}

// create returns the new object's path.
func (o outside) create(collection string, request outsideRequest) string {
	return strings.TrimPrefix(o.env.REST(http.MethodPost, o.pool+collection, request, nil), "/api/v2")
}

func (o outside) volume(name string, node v1alpha1.StorageNode) string {
	return o.create("/volumes/", outsideRequest{Name: name, Size: "1GiB", Node: node.Status.UUID})
}

func (o outside) delete(paths ...string) {
	for _, path := range paths {
		o.env.REST(http.MethodDelete, path, nil, nil)
	}
}

func annotate(env *harness.Env, volume harness.Volume, key, value string) {
	env.Kubectl("annotate", "pvc", volume.Name, "--overwrite", key+"="+value)
}

func TestRemoval(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 8})
	env.Sandbox.Workers.SpeedUpPathLoss(600)
	nodes, backendOnly := env.StorageNodes(), outsideOf(env)
	leaving, first, second := nodes[0], env.Volumes[0], env.Volumes[4]
	workload := env.StartWorkload()

	step(t, env, "H14 a dead node is refused, with what is at risk and the remedy", func(_ *testing.T, env *harness.Env) {
		env.Run(harness.Op("stop", v1alpha1.ActionShutdown, leaving))
		op := harness.Op("dead", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsFailed)
		env.OpSays(op, "cannot remove a dead node", first.Name, second.Name, "migrate")
		env.Run(harness.Op("start", v1alpha1.ActionRestart, leaving))
	})

	step(t, env, "H12 all blockers are named before anything is suspended", func(t *testing.T, env *harness.Env) {
		stray := backendOnly.volume("stray", leaving)
		snapshot := backendOnly.create("/volumes/"+first.ID+"/snapshots", outsideRequest{Name: "nightly"})
		clone := backendOnly.create("/volumes/", outsideRequest{Name: "clone", Snapshot: path.Base(snapshot)})
		annotate(env, first, v1alpha1.AnnotationSelectedNode, leaving.Status.UUID)
		whileOperatorIsDown(t, env, func() { annotate(env, second, v1alpha1.AnnotationPinnedVolume, "worker-2") })
		for _, node := range nodes {
			require.NoError(t, env.Backend.SetNodeCapacity(node.Status.UUID, 1<<40, 3<<38))
		}
		effects := env.Effects()
		op := harness.Op("blocked", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpSays(op, "PVC simplyblock/"+first.Name, "PVC simplyblock/"+second.Name, "stray", "snapshot nightly", "307 GiB less than its data")
		assert.Equal(t, v1alpha1.SubPhaseValidating, op.Status.SubPhase)
		for _, reason := range []string{
			v1alpha1.EventPinnedVolumeBlocking, v1alpha1.EventInvalidPinTarget, v1alpha1.EventUnmanagedVolumeBlocking,
			v1alpha1.EventSnapshotBlocking, v1alpha1.EventDrainNoMigrationTarget,
		} {
			env.WaitForEvent(op, reason)
			env.WaitForEvent(&leaving, reason)
		}
		env.Run(harness.Op("others-may-work", v1alpha1.ActionRestart, nodes[2]))
		env.Delete(op)
		env.WaitGone(op)
		assert.Equal(t, oneRestart, effects())

		backendOnly.delete(stray, clone, snapshot)
		env.Kubectl("annotate", "pvc", first.Name, second.Name, v1alpha1.AnnotationSelectedNode+"-", v1alpha1.AnnotationPinnedVolume+"-")
		for _, node := range nodes {
			require.NoError(t, env.Backend.SetNodeCapacity(node.Status.UUID, 1<<40, 0))
		}
	})

	step(t, env, "deleting a removal resumes the node and withdraws its migrations", func(t *testing.T, env *harness.Env) {
		env.Backend.Refuse(backend.Always, "/continue")
		op := harness.Op("regretted", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpSays(op, "0 done, 2 to go", "continue request refused")
		assert.Equal(t, "suspended", env.BackendStatus(leaving))
		env.Delete(op)
		env.WaitGone(op)
		assert.Equal(t, "online", env.BackendStatus(leaving))
		env.WaitIdle()
		assert.Equal(t, leaving.Status.UUID, env.NodeOf(first))
	})

	step(t, env, "a removal that the backend keeps refusing resumes the node and fails", func(t *testing.T, env *harness.Env) {
		// The backend does not tell where a snapshot without a volume is recorded.
		parent := backendOnly.volume("parent", nodes[1])
		orphan := backendOnly.create("/volumes/"+path.Base(parent)+"/snapshots", outsideRequest{Name: "orphan"})
		backendOnly.delete(parent)
		op := harness.Op("refused", v1alpha1.ActionRemove, nodes[1])
		env.Create(op)
		env.OpEnds(op, v1alpha1.OpsFailed)
		env.OpSays(op, "Likely causes", "orphan")
		env.WaitForEvent(op, v1alpha1.EventNodeResumed)
		assert.Equal(t, "online", env.BackendStatus(nodes[1]))
		backendOnly.delete(orphan)
	})

	step(t, env, "the node is emptied, removed, and not enrolled again", func(t *testing.T, env *harness.Env) {
		probe := backendOnly.volume("sb-fio-baseline-"+leaving.Status.UUID, leaving)
		annotate(env, first, v1alpha1.AnnotationSelectedNode, leaving.Status.UUID)
		held := 0
		for _, volume := range env.Volumes {
			if env.NodeOf(volume) == leaving.Status.UUID {
				held++
			}
		}
		env.Backend.FailMigrations(1)
		effects := env.Effects()
		op := harness.Op("retire", v1alpha1.ActionRemove, leaving)
		env.Create(op)
		env.OpSays(op, "pinned to this node")
		annotate(env, first, v1alpha1.AnnotationPinnedVolume, strings.ToUpper(nodes[3].Status.UUID))
		env.OpEnds(op, v1alpha1.OpsSucceeded)

		assert.Equal(t, "removed", env.BackendStatus(leaving))
		assert.Equal(t, nodes[3].Status.UUID, env.NodeOf(first))
		assert.Equal(t, []int{held, 0}, []int{*op.Status.VolumesMigrated, *op.Status.VolumesPending})
		env.WaitForEvent(op, v1alpha1.EventMigrationRetry)
		env.WaitForEvent(&leaving, v1alpha1.EventNodeRemoved)
		_, err := env.TryREST(http.MethodGet, probe, nil, nil)
		require.ErrorContains(t, err, "404")

		worker := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: leaving.Spec.WorkerNode}}
		env.WaitFor(worker, func() bool { return worker.Labels["io.simplyblock.storagenodeset"] == "" })
		env.Run(harness.Op("retire-again", v1alpha1.ActionRemove, leaving))
		env.WaitIdle()
		assert.Equal(t, 1, effects()["node.remove"])
		assert.Zero(t, effects()["node.add"])
	})

	step(t, env, "the volumes survive the restart of every remaining node", func(_ *testing.T, env *harness.Env) {
		for i, node := range nodes[1:] {
			env.Run(harness.Op(fmt.Sprint("afterwards-", i), v1alpha1.ActionRestart, node))
		}
	})

	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}

// The last reading lists a volume whose PV is gone, which looks like one made behind Kubernetes' back.
func TestADeletedVolumeDoesNotBlockAQueuedRemoval(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true})
	nodes := env.StorageNodes()
	timing := env.Backend.Timing()
	timing.Sync = time.Hour
	env.Backend.SetTiming(timing)
	deleted := env.AddVolume("deleted", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
	pinned := env.AddVolume("pinned", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
	env.Run(harness.Op("endless-resync", v1alpha1.ActionRestart, nodes[2]))
	op := harness.Op("queued", v1alpha1.ActionRemove, nodes[0])
	env.Create(op)
	env.OpSays(op, "waiting for the safety budget")

	env.Kubectl("delete", "pvc", deleted.Name)
	env.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: deleted.PV}})
	// A true blocker shows that the removal has been looked at since.
	annotate(env, pinned, v1alpha1.AnnotationSelectedNode, nodes[0].Status.UUID)
	env.WaitForEvent(op, v1alpha1.EventPinnedVolumeBlocking)
	assert.Empty(t, env.Events(op, v1alpha1.EventUnmanagedVolumeBlocking))
}

func TestH18OneQueueBoundsAllMigrations(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 2, EditCluster: func(cluster *v1alpha1.StorageCluster) {
		cluster.Spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{MaxConcurrent: new(int32(4)), MaxConcurrentPerNode: new(int32(3))}
	}})
	nodes := env.StorageNodes()
	const moves = 12
	for i := 1; i < moves; i++ {
		env.AddVolume(fmt.Sprint("idle-", i), harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
	}
	env.Backend.HoldMigrations(true)
	op := harness.Op("retire", v1alpha1.ActionRemove, nodes[0])
	env.Create(op)
	cluster := env.Cluster()
	env.WaitFor(cluster, func() bool {
		return len(cluster.Status.Budget.Migrations) == 3 && cluster.Status.Budget.QueuedMigrations == moves-3 && env.Backend.Stats().PeakMigrations == 3
	})
	manual := harness.Migration("manual", env.Volumes[1], nodes[2].Status.UUID)
	env.Create(manual)
	env.MigrationSays(manual, "whose volumes go first")
	env.OpSays(op, fmt.Sprintf("0 done, %d to go", moves))

	env.Backend.HoldMigrations(false)
	env.OpEnds(op, v1alpha1.OpsSucceeded)
	env.MigrationEnds(manual, v1alpha1.MigrationCompleted)
	assert.Equal(t, 3, env.Backend.Stats().PeakMigrationsPerNode)
	assert.Equal(t, moves, *op.Status.VolumesMigrated)
}

func TestAFileCopiedWithNbdcopySurvivesItsNode(t *testing.T) {
	t.Parallel()
	nbdcopy := prereq.Program(t, "nbdcopy")
	env := harness.Start(t, harness.Options{Example: true})
	node := env.StorageNodes()[0]
	volume := env.AddVolume("file", harness.VolumeOptions{StorageNode: node.Status.UUID})
	content := make([]byte, 8<<20)
	_, _ = rand.Read(content)
	in, out := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(in, content, 0o600))
	copyWithNBD := func(from, to string) {
		output, err := exec.CommandContext(t.Context(), nbdcopy, from, to).CombinedOutput()
		require.NoError(t, err, string(output))
	}

	copyWithNBD(in, volume.URL)
	env.Run(harness.Op("retire", v1alpha1.ActionRemove, node))
	copyWithNBD(volume.URL, out)

	file, err := os.Open(out)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	back := make([]byte, len(content))
	_, err = io.ReadFull(file, back)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(content, back))
}
