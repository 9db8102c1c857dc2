package manual_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// onlyAdmitted are the parts of manifests that are not carried out here. TestThePublishedCommandsWork has the API server check them.
var onlyAdmitted = map[string]string{
	"low-ram-worker":      "the overrides of a node apply when it is added, which the bring-up scenarios cover",
	"worker-rack-a-1":     "failure domains need a cluster of their own, which the upgrade scenarios have",
	"nvme-only-worker":    "the sandbox's workers have no devices to filter",
	"volumeAutoPlacement": "it names a Prometheus that does not exist here; the rebalancing scenario starts one",
}

// reader follows the published pages in the simulation.
type reader struct {
	*sim.Env

	t     *testing.T
	pages *published
}

var (
	hereDocument = regexp.MustCompile(`(?s)^kubectl apply .*<<EOF\n(.*)\nEOF$`)
	annotation   = regexp.MustCompile(`(simplyblock\.io/[\w-]+)=(\S+)`)
)

// apply applies a manifest, whether or not the page wraps it in a command.
func (r *reader) apply(page, text string) {
	r.t.Helper()
	r.Apply(hereDocument.ReplaceAllString(r.pages.take(page, text), "$1"))
}

// annotate sets the annotation of a kubectl annotate command.
func (r *reader) annotate(object client.Object, page, text string) {
	r.t.Helper()
	match := annotation.FindStringSubmatch(r.pages.take(page, text))
	r.Annotate(object, match[1], match[2])
}

// succeeds waits for an operation, and for its events on itself and on its node.
func (r *reader) succeeds(name string, node v1alpha1.StorageNode, events ...string) *v1alpha1.StorageNodeOps {
	r.t.Helper()
	op := &v1alpha1.StorageNodeOps{ObjectMeta: harness.Meta(name)}
	r.OpEnds(op, v1alpha1.OpsSucceeded)
	for _, reason := range events {
		r.WaitForEvent(op, reason)
		r.WaitForEvent(&node, reason)
	}
	return op
}

func (r *reader) deleteAt(location string) {
	r.t.Helper()
	_, path, _ := strings.Cut(location, "/api/v2")
	r.REST(http.MethodDelete, path, nil, nil)
}

func TestThePublishedManifestsTakeEffect(t *testing.T) {
	r := &reader{pages: readPublished(t)}
	sim.Run(t, sim.Options{Workers: 7, Example: &sandbox.Example{EditSet: r.pages.nodeSet()}}, func(t *testing.T, env *sim.Env) {
		r.t, r.pages.t, r.Env = t, t, env
		volume := r.buildUp()
		workload := r.StartWorkload(volume)
		r.restart()
		r.migrateVolumes(volume)
		r.backUp(volume)
		r.relocate()
		r.remove(volume)
		workload.Verify()

		for text := range onlyAdmitted {
			page := "operator"
			if text == "volumeAutoPlacement" {
				page = "volume-migration"
			}
			r.pages.take(page, text)
		}
		for _, s := range r.pages.snippets {
			isManifest := !s.command() || hereDocument.MatchString(s.text)
			if isManifest && s.page != "platform-upgrade.txt" { // TestThePublishedCommandsWork carries that page out.
				assert.True(t, s.used, "nothing applied this of %s:\n%s", s.page, s.text)
			}
		}
	})
}

// buildUp grows the three nodes to five, and returns a volume in the documented pool.
func (r *reader) buildUp() harness.Volume {
	nodes := r.StorageNodes()
	require.Len(r.t, nodes, 3)

	r.pages.names["vm15.simplyblock3.localdomain"] = harness.Worker(4)
	r.apply("operator", "kind: StorageNode\n")
	added := &v1alpha1.StorageNode{ObjectMeta: harness.Meta("simplyblock-node-vm15-expansion")}
	r.WaitFor(added, func() bool { return r.KStatus(added) == "Current" && added.Status.UUID != "" })
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta("simplyblock-node")}
	r.Edit(set, func() {
		set.Spec.WorkerNodes, set.Spec.Expand = append(set.Spec.WorkerNodes, harness.Worker(7)), new(true)
	})
	r.WaitFor(set, func() bool { return set.Status.OnlineNodes == 5 })

	r.apply("operator", "kind: StoragePool")
	pool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta("production-pool")}
	r.WaitFor(pool, func() bool { return r.KStatus(pool) == "Current" })
	const class = "simplyblock-simplyblock-simplyblock-cluster-production-pool"
	volume := r.AddVolume("my-pvc", harness.VolumeOptions{Class: class, StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(3)})

	r.apply("operator", "kind: Task")
	task := &v1alpha1.Task{ObjectMeta: harness.Meta("cluster-tasks")}
	r.WaitFor(task, func() bool { return task.Status.ObservedGeneration > 0 })
	assert.Empty(r.t, task.Status.Tasks, "no task has the example's ID")
	return volume
}

func (r *reader) restart() {
	node := r.StorageNodes()[0]
	r.pages.names["simplyblock-node-mejue8"] = node.Name
	effects := r.Effects()
	r.apply("node-actions", "kubectl apply")
	r.discard(r.succeeds("restart-worker-1", node))
	r.apply("node-actions", "force: true")
	r.succeeds("restart-worker-1-forced", node)
	r.apply("operator", "action: restart")
	r.succeeds("restart-worker-1", node)
	assert.Equal(r.t, 3, effects()["node.restart"])
}

// discard deletes a request whose name is used again.
func (r *reader) discard(request client.Object) {
	r.Delete(request)
	r.WaitGone(request)
}

func (r *reader) migrateVolumes(volume harness.Volume) {
	nodes, cluster := r.StorageNodes(), r.Cluster()
	settings, err := yaml.YAMLToJSON([]byte(r.pages.take("volume-migration", "volumeMigrationSettings:")))
	require.NoError(r.t, err)
	require.NoError(r.t, r.Client.Patch(r.t.Context(), cluster, client.RawPatch(types.MergePatchType, settings)))
	r.pages.names["pvc-968cff4f-a199-4964-88f0-7cfccb5251d9"] = volume.PV
	r.pages.names["4e53efdd-86c9-424f-940c-e437eb6a2e95"] = nodes[1].Status.UUID
	manifest := hereDocument.ReplaceAllString(r.pages.take("volume-migration", "kind: VolumeMigration"), "$1")
	migration := &v1alpha1.VolumeMigration{ObjectMeta: harness.Meta("migrate-pvc-968cff4f")}

	r.Backend.Refuse(backend.Always, "/continue")
	r.Apply(manifest)
	r.WaitFor(migration, func() bool { return migration.Status.Phase == v1alpha1.MigrationValidating })
	r.Edit(migration, func() { migration.Spec.Abort = true })
	r.MigrationEnds(migration, v1alpha1.MigrationAborted)
	r.WaitForEvent(migration, "MigrationAborted")
	r.Backend.ClearFaults()
	r.discard(migration)

	r.Apply(manifest)
	r.MigrationEnds(migration, v1alpha1.MigrationCompleted)
	r.WaitForEvent(migration, "MigrationRequested")
	r.WaitForEvent(migration, "MigrationStarted")
	assert.Equal(r.t, nodes[1].Status.UUID, r.NodeOf(volume))

	r.pin("volume-migration", volume, nodes[0])
	pvc := pvcOf(volume)
	r.WaitFor(pvc, func() bool { return pvc.Annotations[v1alpha1.AnnotationPinApplied] == nodes[0].Status.UUID })
	assert.Equal(r.t, nodes[0].Status.UUID, r.NodeOf(volume))
	r.annotate(cluster, "volume-migration", "trigger-realignment")
	r.WaitForEvent(cluster, "DataRealignmentTriggered")
}

func pvcOf(volume harness.Volume) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}
}

func (r *reader) pin(page string, volume harness.Volume, node v1alpha1.StorageNode) {
	r.t.Helper()
	r.pages.names["<target-storage-node-uuid>"] = node.Status.UUID
	r.annotate(pvcOf(volume), page, "<target-storage-node-uuid>")
}

func (r *reader) removeAnnotation(volume harness.Volume, key string) {
	pvc := pvcOf(volume)
	r.Edit(pvc, func() { delete(pvc.Annotations, key) })
}

// backUp leaves no backup running and no further volume, so that the removals find only one.
func (r *reader) backUp(volume harness.Volume) {
	r.apply("operator", "kind: StorageBackup")
	r.apply("operator", "kind: BackupRestore")
	restored := r.Restored(&v1alpha1.BackupRestore{ObjectMeta: harness.Meta("my-restore")})
	assert.Equal(r.t, "restored-pvc", restored.Name)
	r.apply("operator", "kind: BackupPolicy")
	r.annotate(pvcOf(volume), "operator", "backup-policy=my-policy")
	chain := harness.Chain(volume)
	r.WaitFor(chain, func() bool { return chain.Status.RestorePoints >= 2 })
	r.removeAnnotation(volume, v1alpha1.AnnotationBackupPolicy)
	r.Delete(pvcOf(restored))
	r.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: restored.PV}})
}

func (r *reader) relocate() {
	node := r.StorageNodes()[0]
	events := []string{"TargetWorkerLabeled", "MigrateStarted", "MigratePromoted", "MigrateCompleted"}
	r.apply("operator", "action: migrate")
	r.discard(r.succeeds("migrate-worker-1", node, events...))

	r.pages.names["worker-5.example.com"] = harness.Worker(1)
	r.apply("node-migration", "kubectl apply")
	r.succeeds("migrate-worker-1", node, events...)
	r.Get(&node)
	assert.Equal(r.t, harness.Worker(1), node.Spec.WorkerNode)
}

func (r *reader) remove(volume harness.Volume) {
	nodes := r.StorageNodes()
	stray := addStrayVolume(r.Env.Env, volume, nodes[0])
	r.apply("operator", "action: remove")
	held := &v1alpha1.StorageNodeOps{ObjectMeta: harness.Meta("drain-worker-1")}
	r.OpSays(held, volume.Name, "stray")
	r.deleteAt(stray)
	r.pin("volume-migration", volume, nodes[1])
	r.discard(r.succeeds("drain-worker-1", nodes[0]))
	assert.Equal(r.t, []string{"removed", nodes[1].Status.UUID}, []string{r.BackendStatus(nodes[0]), r.NodeOf(volume)})

	r.removeAnnotation(volume, v1alpha1.AnnotationSelectedNode)
	r.pages.names["simplyblock-node-mejue8"] = nodes[1].Name
	r.pin("operator", volume, nodes[2])
	r.apply("volume-migration", "action: remove")
	assert.Equal(r.t, new(0), r.succeeds("drain-worker-1", nodes[1]).Status.VolumesPending)
	assert.Equal(r.t, []string{"removed", nodes[2].Status.UUID}, []string{r.BackendStatus(nodes[1]), r.NodeOf(volume)})
}
