package manual_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// terminal types the published commands into a shell.
type terminal struct {
	*published

	env   *harness.Env
	shell shell
}

func (u *terminal) do(page, text string, wants ...string) {
	u.t.Helper()
	script := u.take(page, text)
	if !strings.HasPrefix(script, "kubectl ") {
		script = asCommand(script, "")
	}
	u.shell.run(u.t, script, wants...)
}

// rehearse has the API server check a snippet, and store nothing.
func (u *terminal) rehearse(script string) {
	u.t.Helper()
	if strings.HasPrefix(script, "kubectl ") {
		require.Regexp(u.t, changes, script, "run this command where it has something to print")
		script = changes.ReplaceAllString(script, "$0--dry-run=server ")
	} else {
		script = asCommand(script, "--dry-run=server")
	}
	u.shell.run(u.t, script)
}

// TestThePublishedCommandsWork runs every snippet with kubectl against a real API server. It carries out only the work whose
// outcome a command prints. TestThePublishedManifestsTakeEffect carries out the rest, in the simulation.
func TestThePublishedCommandsWork(t *testing.T) {
	t.Parallel()
	prereq.Long(t)
	prereq.Program(t, "bash")
	prereq.Program(t, "jq")
	u := &terminal{published: readPublished(t)}
	u.env = harness.Start(t, harness.Options{Example: true, EditSet: u.nodeSet()})
	u.shell = shell{env: u.env, tools: t.TempDir()}
	nodes := u.env.StorageNodes()
	volume := u.env.AddVolume("my-pvc", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, Worker: harness.Worker(3)})
	u.names["<pvc-name>"], u.names["pvc-968cff4f-a199-4964-88f0-7cfccb5251d9"] = volume.Name, volume.PV
	u.names["simplyblock-node-mejue8"] = nodes[0].Name
	u.names["<target-storage-node-uuid>"], u.names["4e53efdd-86c9-424f-940c-e437eb6a2e95"] = nodes[1].Status.UUID, nodes[1].Status.UUID

	u.listNodes(nodes)
	u.restart()
	u.migrateVolume()
	u.relocate()
	u.holdRemoval(volume, nodes[1])
	u.listClones(volume)
	u.rehearseTheRest()
	u.guard()
	for _, s := range u.snippets {
		assert.True(t, s.used, "nothing ran this of %s:\n%s", s.page, s.text)
	}
}

func (u *terminal) listNodes(nodes []v1alpha1.StorageNode) {
	for _, page := range []string{"operator", "node-actions", "volume-migration"} {
		u.do(page, "kubectl get storagenodes -n", "WORKER", "SOCKET", "NODEIDX", "HEALTH", nodes[2].Status.UUID, "online")
	}
	u.do("volume-migration", "kubectl get storagenodeset", nodes[0].Status.UUID+"\n")
	class := strings.Join(strings.Fields(u.env.Kubectl("get", "storageclass", sandbox.ExampleClass)), " ")
	assert.Contains(u.t, class, "csi.simplyblock.io Delete WaitForFirstConsumer true")
}

func (u *terminal) restart() {
	u.do("node-actions", "kubectl apply")
	u.do("node-actions", "simplyblock -w", "ACTION", "SUBPHASE", "Succeeded")
	u.do("node-actions", "jq .", `"phase": "Succeeded"`, "startedAt", "completedAt")
	u.do("node-actions", "kubectl describe", "Events:", "online")
	u.rehearse(u.take("node-actions", "kubectl delete"))
	u.do("node-actions", "xargs", `"restart-worker-1" deleted`)
}

func (u *terminal) migrateVolume() {
	u.do("volume-migration", "kind: VolumeMigration")
	u.do("volume-migration", "get volumemigration -n simplyblock -w", "Completed")
	u.do("volume-migration", "jq .", "sourceNodeUUID", "volumeUUID", "poolUUID", "clusterUUID", "migrationUUID", "startedAt", "completedAt")
	u.do("volume-migration", "reason=MigrationCompleted", "migrate-pvc-968cff4f")
}

func (u *terminal) relocate() {
	u.do("node-migration", "kubectl apply")
	u.do("node-migration", "migrate-worker-1 -n simplyblock -w", "Succeeded")
	u.do("node-migration", "{.spec.workerNode}", harness.Worker(5)+" online")
	u.do("node-migration", "reason=MigrateCompleted", "migrate-worker-1")
	u.discard("migrate-worker-1")
}

// discard deletes an operation, since another page uses its name.
func (u *terminal) discard(name string) {
	op := &v1alpha1.StorageNodeOps{ObjectMeta: harness.Meta(name)}
	u.env.Delete(op)
	u.env.WaitGone(op)
}

// holdRemoval shows the events of a removal that a pinned volume and one without a PV hold up.
func (u *terminal) holdRemoval(volume harness.Volume, itsNode v1alpha1.StorageNode) {
	u.names["simplyblock-node-mejue8"] = itsNode.Name
	u.do("volume-migration", "<target-storage-node-uuid>")
	addStrayVolume(u.env, volume, itsNode)
	u.do("volume-migration", "action: remove")
	u.do("volume-migration", "reason=PinnedVolumeBlocking", volume.Name)
	u.do("volume-migration", "reason=UnmanagedVolumeBlocking", "stray")
	u.do("volume-migration", "migrated={.status.volumesMigrated}", "Validating migrated=")
	u.discard("drain-worker-1")
}

func (u *terminal) listClones(volume harness.Volume) {
	u.env.REST(http.MethodPost, poolPath(volume)+"/volumes/"+volume.ID+"/clone?clone_name=a-clone", nil, nil)
	u.do("operator", "simplyblocklvol", "a-clone")
}

func (u *terminal) rehearseTheRest() {
	// One snippet configures four workers, and the set must list them all. The fourth need not exist.
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
	u.env.Edit(set, func() { set.Spec.WorkerNodes = append(set.Spec.WorkerNodes, "worker-rack-b-1.example.com") })
	for name, worker := range map[string]int{
		"low-ram-worker": 2, "worker-rack-a-1": 2, "worker-rack-a-2": 3, "worker-rack-b-2": 5,
		"nvme-only-worker": 2, "pcie-filter-worker": 3,
	} {
		u.names[name+".example.com"] = harness.Worker(worker)
	}
	for _, s := range u.snippets {
		if !s.used && s.page != "platform-upgrade.txt" {
			u.rehearse(u.use(s))
		}
	}
}

func (u *terminal) guard() {
	managers := func(want int) (pods corev1.PodList) {
		u.env.WaitFor(u.env.Cluster(), func() bool {
			require.NoError(u.t, u.env.Client.List(u.t.Context(), &pods, client.MatchingLabels{"role": "ballast-node-manager"}))
			starting := slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return p.Status.Phase != corev1.PodRunning })
			return len(pods.Items) == want && !starting
		})
		return pods
	}
	u.do("platform-upgrade", "sed -e", "configured") // It loses to any status write in between.
	pod := managers(3).Items[0]
	u.do("platform-upgrade", `nodeGuard: ""`)

	u.names["-n storageos storageos-node-manager-XYZ"] = "-n simplyblock " + pod.Name
	u.do("platform-upgrade", "--grace-period=0")
	assert.False(u.t, slices.ContainsFunc(managers(3).Items, func(p corev1.Pod) bool { return p.UID == pod.UID }))

	u.do("platform-upgrade", "MINIMUM_REPLICAS=2")
	u.shell.run(u.t, "kubectl get storagecluster -n simplyblock -o yaml", "MINIMUM_REPLICAS=2 is above")
	u.env.KillWorker(pod.Spec.NodeName)
	u.names["node XYZ"] = "node " + pod.Spec.NodeName
	u.do("platform-upgrade", "kubectl delete node")
	managers(2)
}
