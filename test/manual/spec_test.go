package manual_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// onlyAdmitted are the parts of manifests that the API server checks, but which are not carried out.
var onlyAdmitted = map[string]string{
	"low-ram-worker":      "the overrides of a node apply when it is added, which the bring-up scenarios cover",
	"worker-rack-a-1":     "failure domains need a cluster of their own, which the upgrade scenarios have",
	"nvme-only-worker":    "the sandbox's workers have no devices to filter",
	"volumeAutoPlacement": "it names a Prometheus that does not exist here; the rebalancing scenario starts one",
}

// reader follows the published pages.
type reader struct {
	*harness.Env
	shell

	t        *testing.T
	snippets []*snippet
	// names maps the pages' names and UUIDs to the sandbox's.
	names map[string]string
}

// take returns the first unused snippet of a page that holds the text, with the names substituted.
func (r *reader) take(page, text string) string {
	r.t.Helper()
	i := slices.IndexFunc(r.snippets, func(s *snippet) bool { return !s.used && s.page == page+".txt" && strings.Contains(s.text, text) })
	require.GreaterOrEqual(r.t, i, 0, "%s has no further snippet with %q", page, text)
	r.snippets[i].used = true
	substituted := r.snippets[i].text
	for theirs, ours := range r.names {
		substituted = strings.ReplaceAll(substituted, theirs, ours)
	}
	return substituted
}

func (r *reader) do(page, text string, wants ...string) {
	r.t.Helper()
	script := r.take(page, text)
	if !strings.HasPrefix(script, "kubectl ") {
		script = asCommand(script, "")
	}
	r.run(r.t, script, wants...)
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

func (r *reader) ready(object client.Object, kind string) {
	r.t.Helper()
	r.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", kind+"/"+object.GetName())
	r.Get(object)
}

func TestThePublishedPagesHold(t *testing.T) {
	t.Parallel()
	prereq.Program(t, "bash")
	prereq.Program(t, "jq")
	pages, err := filepath.Glob(filepath.Join(prereq.Shared(t, "spec"), "*.txt"))
	require.NoError(t, err)
	r := &reader{t: t, names: map[string]string{
		"clusterName: production": "clusterName: " + sandbox.ExampleCluster, "<namespace>": sandbox.Namespace,
		"storageoscluster -n storageos storageoscluster": "storagecluster -n simplyblock " + sandbox.ExampleCluster,
	}}
	for _, page := range pages {
		r.snippets = append(r.snippets, readSnippets(t, page)...)
	}
	set := r.take("operator", "kind: StorageNodeSet")
	r.Env = harness.Start(t, harness.Options{Example: true, Sandbox: sandbox.Options{Workers: 7}, EditSet: func(example *v1alpha1.StorageNodeSet) {
		*example = v1alpha1.StorageNodeSet{}
		require.NoError(t, yaml.UnmarshalStrict([]byte(set), example))
	}})
	r.shell = shell{env: r.Env, tools: t.TempDir()}

	volume := r.buildUp()
	r.admitParts()
	workload := r.StartWorkload(volume)
	r.restart()
	r.migrateVolumes(volume)
	r.backUp(volume)
	r.relocate()
	r.remove(volume)
	workload.Verify()
	r.guard()

	for _, s := range r.snippets {
		assert.True(t, s.used, "nothing ran this of %s:\n%s", s.page, s.text)
	}
	t.Logf("%d snippets, of which %d were only admitted", len(r.snippets), len(onlyAdmitted))
}

// buildUp grows the three nodes to five, and returns a volume in the documented pool.
func (r *reader) buildUp() harness.Volume {
	nodes := r.StorageNodes()
	require.Len(r.t, nodes, 3)
	for _, page := range []string{"operator", "node-actions", "volume-migration"} {
		r.do(page, "kubectl get storagenodes -n", "WORKER", "SOCKET", "NODEIDX", "HEALTH", nodes[2].Status.UUID, "online")
	}
	r.do("volume-migration", "kubectl get storagenodeset", nodes[0].Status.UUID+"\n")

	r.names["vm15.simplyblock3.localdomain"] = harness.Worker(4)
	r.do("operator", "kind: StorageNode\n")
	r.ready(&v1alpha1.StorageNode{ObjectMeta: harness.Meta("simplyblock-node-vm15-expansion")}, "storagenode")
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta("simplyblock-node")}
	r.Edit(set, func() {
		set.Spec.WorkerNodes, set.Spec.Expand = append(set.Spec.WorkerNodes, harness.Worker(7)), new(true)
	})
	r.WaitFor(set, func() bool { return set.Status.OnlineNodes == 5 })

	r.do("operator", "kind: StoragePool")
	r.ready(&v1alpha1.StoragePool{ObjectMeta: harness.Meta("production-pool")}, "storagepool")
	const class = "simplyblock-simplyblock-simplyblock-cluster-production-pool"
	assert.Contains(r.t, strings.Join(strings.Fields(r.Kubectl("get", "storageclass", class)), " "), "csi.simplyblock.io Delete WaitForFirstConsumer true")
	volume := r.AddVolume("my-pvc", harness.VolumeOptions{Class: class, StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(3)})
	r.names["<pvc-name>"] = volume.Name

	r.do("operator", "kind: Task")
	task := &v1alpha1.Task{ObjectMeta: harness.Meta("cluster-tasks")}
	r.WaitFor(task, func() bool { return task.Status.ObservedGeneration > 0 })
	assert.Empty(r.t, task.Status.Tasks, "no task has the example's ID")
	return volume
}

func (r *reader) admitParts() {
	for name, worker := range map[string]int{
		"low-ram-worker": 1, "worker-rack-a-1": 1, "worker-rack-a-2": 2, "worker-rack-b-1": 3, "worker-rack-b-2": 7, "nvme-only-worker": 1, "pcie-filter-worker": 2,
	} {
		r.names[name+".example.com"] = harness.Worker(worker)
	}
	for text := range onlyAdmitted {
		page := "operator"
		if text == "volumeAutoPlacement" {
			page = "volume-migration"
		}
		r.run(r.t, asCommand(r.take(page, text), "--dry-run=server"))
	}
}

func (r *reader) restart() {
	node := r.StorageNodes()[0]
	r.names["simplyblock-node-mejue8"] = node.Name
	effects := r.Effects()
	r.do("node-actions", "kubectl apply")
	r.do("node-actions", "simplyblock -w", "ACTION", "SUBPHASE", "Succeeded")
	r.do("node-actions", "jq .", `"phase": "Succeeded"`, "startedAt", "completedAt")
	r.do("node-actions", "kubectl describe", "Events:", "online")
	r.do("node-actions", "kubectl delete")
	r.do("node-actions", "force: true")
	r.succeeds("restart-worker-1-forced", node)
	r.do("operator", "action: restart")
	r.succeeds("restart-worker-1", node)
	assert.Equal(r.t, 3, effects()["node.restart"])
	r.do("node-actions", "xargs", `"restart-worker-1" deleted`, `"restart-worker-1-forced" deleted`)
}

func (r *reader) migrateVolumes(volume harness.Volume) {
	nodes, cluster := r.StorageNodes(), r.Cluster()
	r.do("volume-migration", "volumeMigrationSettings:")
	r.names["pvc-968cff4f-a199-4964-88f0-7cfccb5251d9"], r.names["4e53efdd-86c9-424f-940c-e437eb6a2e95"] = volume.PV, nodes[1].Status.UUID
	apply, migration := r.take("volume-migration", "kind: VolumeMigration"), &v1alpha1.VolumeMigration{ObjectMeta: harness.Meta("migrate-pvc-968cff4f")}

	r.Backend.Refuse(backend.Always, "/continue")
	r.run(r.t, apply)
	r.WaitFor(migration, func() bool { return migration.Status.Phase == v1alpha1.MigrationValidating })
	r.do("volume-migration", `"abort":true`)
	r.MigrationEnds(migration, v1alpha1.MigrationAborted)
	r.WaitForEvent(migration, "MigrationAborted")
	r.Backend.ClearFaults()
	r.Delete(migration)
	r.WaitGone(migration)

	r.run(r.t, apply)
	r.do("volume-migration", "get volumemigration -n simplyblock -w", "Completed")
	r.do("volume-migration", "jq .", "sourceNodeUUID", "volumeUUID", "poolUUID", "clusterUUID", "migrationUUID", "startedAt", "completedAt")
	r.do("volume-migration", "reason=MigrationCompleted", migration.Name)
	r.Get(migration)
	r.WaitForEvent(migration, "MigrationRequested")
	r.WaitForEvent(migration, "MigrationStarted")
	assert.Equal(r.t, nodes[1].Status.UUID, r.NodeOf(volume))

	r.pin("volume-migration", nodes[0])
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}
	r.WaitFor(pvc, func() bool { return pvc.Annotations[v1alpha1.AnnotationPinApplied] == nodes[0].Status.UUID })
	assert.Equal(r.t, nodes[0].Status.UUID, r.NodeOf(volume))
	r.do("volume-migration", "trigger-realignment")
	r.WaitForEvent(cluster, "DataRealignmentTriggered")
}

func (r *reader) pin(page string, node v1alpha1.StorageNode) {
	r.t.Helper()
	r.names["<target-storage-node-uuid>"] = node.Status.UUID
	r.do(page, "<target-storage-node-uuid>")
}

// backUp leaves no backup running and no further volume, so that the removals find only one.
func (r *reader) backUp(volume harness.Volume) {
	r.do("operator", "kind: StorageBackup")
	r.do("operator", "kind: BackupRestore")
	restored := r.Restored(&v1alpha1.BackupRestore{ObjectMeta: harness.Meta("my-restore")})
	assert.Equal(r.t, "restored-pvc", restored.Name)
	r.do("operator", "kind: BackupPolicy")
	r.do("operator", "backup-policy=my-policy")
	chain := harness.Chain(volume)
	r.WaitFor(chain, func() bool { return chain.Status.RestorePoints >= 2 })
	r.Kubectl("annotate", "pvc", volume.Name, v1alpha1.AnnotationBackupPolicy+"-")

	pool := "/clusters/" + volume.ClusterID + "/storage-pools/" + volume.Pool
	clone := r.REST(http.MethodPost, pool+"/volumes/"+restored.ID+"/clone?clone_name=a-clone", nil, nil)
	r.do("operator", "simplyblocklvol", "a-clone")
	r.deleteAt(clone)
	var snapshots []struct{ ID string }
	r.REST(http.MethodGet, pool+"/volumes/"+restored.ID+"/snapshots", nil, &snapshots)
	r.REST(http.MethodDelete, pool+"/snapshots/"+snapshots[0].ID+"/", nil, nil)
	r.Kubectl("delete", "pvc", restored.Name)
	r.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: restored.PV}})
}

func (r *reader) relocate() {
	nodes := r.StorageNodes()
	events := []string{"TargetWorkerLabeled", "MigrateStarted", "MigratePromoted", "MigrateCompleted"}
	r.do("operator", "action: migrate")
	r.Delete(r.succeeds("migrate-worker-1", nodes[0], events...))

	r.names["worker-5.example.com"] = harness.Worker(1)
	r.do("node-migration", "kubectl apply")
	r.do("node-migration", "migrate-worker-1 -n simplyblock -w", "Succeeded")
	r.succeeds("migrate-worker-1", nodes[0], events...)
	r.do("node-migration", "{.spec.workerNode}", harness.Worker(1)+" online")
	r.do("node-migration", "reason=MigrateCompleted", "migrate-worker-1")
}

func (r *reader) remove(volume harness.Volume) {
	nodes := r.StorageNodes()
	pool := "/clusters/" + volume.ClusterID + "/storage-pools/" + volume.Pool
	stray := r.REST(http.MethodPost, pool+"/volumes/", struct {
		Name string `json:"name"`
		Size int64  `json:"size"`
		Node string `json:"host_id"`
	}{"stray", 1 << 30, nodes[0].Status.UUID}, nil)
	r.do("operator", "action: remove")
	r.do("volume-migration", "reason=PinnedVolumeBlocking", volume.Name)
	r.do("volume-migration", "reason=UnmanagedVolumeBlocking", "stray")
	r.deleteAt(stray)
	r.pin("volume-migration", nodes[1])
	r.Delete(r.succeeds("drain-worker-1", nodes[0]))
	assert.Equal(r.t, []string{"removed", nodes[1].Status.UUID}, []string{r.BackendStatus(nodes[0]), r.NodeOf(volume)})

	r.Kubectl("annotate", "pvc", volume.Name, v1alpha1.AnnotationSelectedNode+"-")
	r.names["simplyblock-node-mejue8"] = nodes[1].Name
	r.pin("operator", nodes[2])
	r.do("volume-migration", "action: remove")
	r.do("volume-migration", "migrated={.status.volumesMigrated}", "pending=0")
	r.succeeds("drain-worker-1", nodes[1])
	assert.Equal(r.t, []string{"removed", nodes[2].Status.UUID}, []string{r.BackendStatus(nodes[1]), r.NodeOf(volume)})
}

func (r *reader) guard() {
	managers := func(want int) (pods corev1.PodList) {
		r.WaitFor(r.Cluster(), func() bool {
			require.NoError(r.t, r.Client.List(r.t.Context(), &pods, client.MatchingLabels{"role": "ballast-node-manager"}))
			return len(pods.Items) == want && !slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return p.Status.Phase != corev1.PodRunning })
		})
		return pods
	}
	r.do("platform-upgrade", "sed -e", "configured") // It loses to any status write in between.
	pod := managers(3).Items[0]
	r.do("platform-upgrade", `nodeGuard: ""`)

	r.names["-n storageos storageos-node-manager-XYZ"] = "-n simplyblock " + pod.Name
	r.do("platform-upgrade", "--grace-period=0")
	assert.False(r.t, slices.ContainsFunc(managers(3).Items, func(p corev1.Pod) bool { return p.UID == pod.UID }))

	r.do("platform-upgrade", "MINIMUM_REPLICAS=2")
	r.run(r.t, "kubectl get storagecluster -n simplyblock -o yaml", "MINIMUM_REPLICAS=2 is above")
	r.KillWorker(pod.Spec.NodeName)
	r.names["node XYZ"] = "node " + pod.Spec.NodeName
	r.do("platform-upgrade", "kubectl delete node")
	managers(2)
}
