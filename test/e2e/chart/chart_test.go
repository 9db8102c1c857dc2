//go:build e2e

package chart_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

const (
	earlierVersion = "v0.0.1-e2e"
	// earlierMark is in a CRD of the earlier release only.
	earlierMark = "EARLIER-RELEASE"
	// systemNode is wholly real, and runs the operator.
	systemNode = "system"
	values     = `
controlPlane: {url: %q}
nodeSelector: {kubernetes.io/hostname: system}
tolerations: [{key: system, operator: Exists}]
metrics:
  readers: [{namespace: default, name: default}]
uninstall: {waitSeconds: 2}
extraArgs: [--settle-time=300ms, --min-uptime=300ms, --retry-interval=1s, --idle-poll-interval=2s]
`
)

// guardedWorker is the storage worker whose Node Manager pod a real kubelet runs.
var guardedWorker = harness.Worker(3)

// cluster is the sandbox as one step sees it.
type cluster struct {
	*harness.Env

	t               *testing.T
	system, guarded node
	valuesFile      string
	backendURL      string
}

func TestChart(t *testing.T) {
	prereq.Program(t, "helm")
	prepareHost(t)
	buildPause(t)
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{
		RealPods: true, LeftToKubelet: isGuardOf(guardedWorker), Timing: "restart=4s",
	}})
	expose(t, "443", env.Sandbox.Config.Host)
	c := cluster{
		Env: env, t: t, valuesFile: dist("values.yaml"), backendURL: "http://" + expose(t, "5000", env.Sandbox.BackendURL),
		system:  startNode(t, 1, systemNode, env.Sandbox.Kubeconfig, "--register-with-taints=system:NoSchedule"),
		guarded: startNode(t, 2, guardedWorker, guardsOnly(t, env), "--register-node=false"),
	}
	write(t, c.valuesFile, fmt.Sprintf(values, c.backendURL))
	step := func(name string, run func(cluster)) {
		passed := t.Run(name, func(t *testing.T) {
			c := c
			c.Env, c.t = env.For(t), t
			run(c)
			assert.NotRegexp(t, `is forbidden: [Uu]ser |panic`, c.system.logs("ballast-*"))
		})
		if !passed {
			log := c.system.logs("ballast-*")
			t.Fatalf("%s\n%s\n%s", c.Kubectl("get", "nodes,pods", "-o", "wide"),
				c.Kubectl("get", "events", "--field-selector=type=Warning,reason!=MissingClusterDNS"), log[max(0, len(log)-3000):])
		}
	}

	step("it installs under the restricted profile", cluster.install)
	step("the operator builds a cluster", func(c cluster) {
		ctx, cancel := context.WithTimeout(c.t.Context(), harness.Timeout)
		defer cancel()
		require.NoError(c.t, c.Sandbox.CreateControlPlane(ctx))
		var err error
		env.Volumes, err = c.Sandbox.CreateExample(ctx, sandbox.Example{Volumes: 2, EditCluster: func(cluster *v1alpha1.StorageCluster) {
			cluster.Spec.NodeManagerFeatures = &v1alpha1.NodeManagerFeatures{NodeGuard: new("")}
		}})
		require.NoError(c.t, err)
	})
	workload := env.StartWorkload()
	step("the webhooks answer through their Service", cluster.webhooksAnswer)
	step("a bound account reads the metrics", cluster.readMetrics)
	step("a Node Manager pod holds a drain", cluster.holdDrain)
	step("a Node Manager pod holds its termination", cluster.holdTermination)
	step("killing the leader loses nothing", cluster.killLeader)
	step("an upgrade restarts no storage", cluster.upgrade)
	step("an uninstall refuses to abandon a drain", cluster.refuseUninstall)
	step("an uninstall leaves the data and nothing in the way", cluster.uninstall)
	step("the plain manifests take the cluster up again, and leave it", cluster.plainManifests)
	step("the chart takes over what it did not install", cluster.takeOver)
	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}

func (c cluster) tryHelm(args ...string) (string, error) {
	cmd := exec.CommandContext(c.t.Context(), "helm", append(args, "--namespace", sandbox.Namespace, "--wait", "--timeout", "3m")...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Sandbox.Kubeconfig, "HOME="+dist("home"))
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (c cluster) helm(args ...string) {
	c.t.Helper()
	output, err := c.tryHelm(args...)
	require.NoError(c.t, err, output)
}

func chartArchive() string { return dist("ballast-" + version[1:] + ".tgz") }

// restricted runs work while the namespace admits only pods of the restricted profile.
func (c cluster) restricted(work func()) {
	const label = "pod-security.kubernetes.io/enforce"
	c.Kubectl("label", "namespace", sandbox.Namespace, label+"=restricted")
	work()
	c.Kubectl("label", "namespace", sandbox.Namespace, label+"-")
}

func (c cluster) pods(selector client.MatchingLabels) []corev1.Pod {
	c.t.Helper()
	var pods corev1.PodList
	require.NoError(c.t, c.Client.List(c.t.Context(), &pods, selector))
	return pods.Items
}

func (c cluster) operators() []corev1.Pod {
	c.t.Helper()
	return c.pods(client.MatchingLabels{"app.kubernetes.io/component": "operator"})
}

// readyPods waits until there are just that many pods, all ready and of one release.
func (c cluster) readyPods(count int, release string, list func() []corev1.Pod) (pods []corev1.Pod) {
	c.t.Helper()
	c.Eventually(func() error {
		pods = list()
		if len(pods) != count || slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
			return !topology.PodReady(&pod) || pod.DeletionTimestamp != nil || pod.Spec.Containers[0].Image != "ballast:"+release
		}) {
			return fmt.Errorf("want %d ready pods of %s, have %v", count, release, pods)
		}
		return nil
	})
	return pods
}

func (c cluster) realGuard(release string) *corev1.Pod {
	c.t.Helper()
	pod := c.readyPods(1, release, func() []corev1.Pod { return c.pods(manifest.GuardLabels(guardedWorker)) })[0]
	require.Contains(c.t, pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	return &pod
}

func (c cluster) guardSays(pod *corev1.Pod, texts ...string) {
	c.t.Helper()
	c.Eventually(func() error {
		if log := c.guarded.logs(pod.Name); !harness.ContainsAll(log, texts...) {
			return fmt.Errorf("the log lacks one of %q:\n%s", texts, log)
		}
		return nil
	})
}

func containerID(pod *corev1.Pod) string {
	return strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
}

// guardRuns asks containerd itself.
func (c cluster) guardRuns(pod *corev1.Pod) bool {
	c.t.Helper()
	return slices.ContainsFunc(strings.Split(c.guarded.ctr(c.t, "tasks", "list"), "\n"), func(task string) bool {
		return harness.ContainsAll(task, containerID(pod), "RUNNING")
	})
}

func (c cluster) install() {
	run(c.t, "tar", "-C", dist(""), "-xzf", chartArchive())
	run(c.t, "sed", "-i", "s/StorageReview asks/"+earlierMark+"/", dist("ballast/generated/crd/storage.simplyblock.io_storagereviews.yaml"))
	c.restricted(func() {
		c.helm("install", "ballast", dist("ballast"), "--values", c.valuesFile, "--set", "image.tag="+earlierVersion)
	})
	for _, pod := range c.readyPods(2, earlierVersion, c.operators) {
		assert.Zero(c.t, pod.Status.ContainerStatuses[0].RestartCount)
	}
	assert.Contains(c.t, c.Kubectl("get", "crds", "-o", "yaml"), earlierMark)
}

func (c cluster) webhooksAnswer() {
	output, err := c.TryKubectl("patch", "storagenode", c.StorageNodes()[0].Name,
		"--type=merge", "--patch", `{"spec":{"workerNode":"elsewhere"}}`)
	require.Error(c.t, err)
	assert.Contains(c.t, output, `admission webhook "worker.storagenode.ballast.simplyblock.io" denied`)
	output, err = c.TryKubectl("annotate", "--overwrite", "pvc", c.Volumes[0].Name, v1alpha1.AnnotationSelectedNode+"=nowhere")
	require.Error(c.t, err)
	assert.Contains(c.t, output, `admission webhook "pin.ballast.simplyblock.io" denied`)
}

func (c cluster) readMetrics() {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, "https://"+c.leader().Status.PodIP+":8443/metrics", http.NoBody)
	require.NoError(c.t, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Kubectl("create", "token", "default", "--namespace=default")))
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}).RoundTrip(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	assert.Contains(c.t, string(body), "\nballast_")
}

func (c cluster) holdDrain() {
	guard, nodes := c.realGuard(earlierVersion), c.StorageNodes()
	c.Run(harness.Op("stop-peer", v1alpha1.ActionShutdown, nodes[0]))
	c.guardSays(guard, "held: ", "is offline")

	output, err := c.TryKubectl(harness.DrainArgs(guardedWorker, "--timeout=8s")...)
	require.Error(c.t, err)
	assert.Regexp(c.t, guard.Name+`.*admission webhook "eviction.ballast.simplyblock.io" denied.*is offline`, output)
	c.Get(guard)
	assert.Nil(c.t, guard.DeletionTimestamp)
	assert.True(c.t, c.guardRuns(guard))
	assert.Equal(c.t, "online", c.BackendStatus(nodes[2]))

	c.Create(harness.Op("start-peer", v1alpha1.ActionRestart, nodes[0]))
	c.Kubectl(harness.DrainArgs(guardedWorker)...)
	assert.False(c.t, c.guardRuns(guard))
	assert.Equal(c.t, "offline", c.BackendStatus(nodes[2]))
	c.Kubectl("uncordon", guardedWorker)
	c.WaitIdle()
	assert.Equal(c.t, "online", c.BackendStatus(nodes[2]))
}

func (c cluster) holdTermination() {
	guard, peer := c.realGuard(earlierVersion), c.StorageNodes()[0]
	c.Run(harness.Op("stop-peer-again", v1alpha1.ActionShutdown, peer))
	c.guardSays(guard, "held: ", "is offline")

	output, err := c.TryKubectl("delete", "pod", guard.Name, "--timeout=10s")
	require.Error(c.t, err, output)
	c.guardSays(guard, "asked to terminate; holding")
	assert.True(c.t, c.guardRuns(guard))

	c.Run(harness.Op("start-peer-again", v1alpha1.ActionRestart, peer))
	c.WaitGone(guard)
	assert.False(c.t, c.guardRuns(guard))
	c.realGuard(earlierVersion)
	c.WaitIdle()
}

func (c cluster) leaseHolder() string {
	c.t.Helper()
	lease := &coordinationv1.Lease{ObjectMeta: harness.Meta("283b3903.simplyblock.io")}
	c.Get(lease)
	return *lease.Spec.HolderIdentity
}

func (c cluster) leader() *corev1.Pod {
	c.t.Helper()
	name, _, _ := strings.Cut(c.leaseHolder(), "_")
	pod := &corev1.Pod{ObjectMeta: harness.Meta(name)}
	c.Get(pod)
	return pod
}

func (c cluster) killLeader() {
	holder, leader, node, effects := c.leaseHolder(), c.leader(), c.StorageNodes()[1], c.Effects()
	restart := harness.Op("restart", v1alpha1.ActionRestart, node)
	c.Create(restart)
	c.WaitFor(restart, func() bool { return c.BackendStatus(node) == "in_restart" })
	c.system.ctr(c.t, "tasks", "kill", "--signal", "SIGKILL", containerID(leader))
	c.Get(restart)
	require.False(c.t, restart.Status.Phase.Final(), "the kill came too late")

	c.OpEnds(restart, v1alpha1.OpsSucceeded)
	c.WaitIdle()
	assert.NotEqual(c.t, holder, c.leaseHolder())
	assert.Equal(c.t, 1, effects()["node.shutdown"])
	assert.Equal(c.t, 1, effects()["node.restart"])
	c.readyPods(2, earlierVersion, c.operators)
}

// uids lists objects, so that one that was made anew shows as a difference.
func (c cluster) uids(args ...string) string {
	c.t.Helper()
	return c.Kubectl(append([]string{
		"get", "-o", "custom-columns=:.kind,:.metadata.name,:.metadata.uid,:.metadata.deletionTimestamp",
	}, args...)...)
}

func (c cluster) storagePods() string {
	c.t.Helper()
	return c.uids("pods", "--selector", "role="+manifest.SPDKRole) + c.uids("pods", "--selector", "app="+manifest.StorageNodeApp)
}

func (c cluster) upgrade() {
	effects, pods, standing := c.Effects(), c.storagePods(), c.uids("pdb")
	c.helm("upgrade", "ballast", chartArchive(), "--values", c.valuesFile)
	c.webhooksAnswer()
	c.readyPods(2, version, c.operators)
	c.realGuard(version)
	assert.NotContains(c.t, c.Kubectl("get", "crds", "-o", "yaml"), earlierMark)
	assert.Equal(c.t, standing, c.uids("pdb"))
	assert.Equal(c.t, pods, c.storagePods())
	assert.Empty(c.t, effects())
}

func (c cluster) refuseUninstall() {
	c.Release(harness.Worker(4), true)
	c.DrainIs(harness.Worker(4), v1alpha1.DrainDraining)
	output, err := c.tryHelm("uninstall", "ballast")
	require.Error(c.t, err, output)
	assert.Contains(c.t, c.system.logs("ballast-uninstall-*"), "nothing was uninstalled: worker "+harness.Worker(4)+" is being drained")
	c.webhooksAnswer()
	c.Release(harness.Worker(4), false)
	c.WaitIdle()
	c.helm("rollback", "ballast", "2")
}

const storageKinds = "storageclusters,storagenodesets,storagenodes,storagepools,storagebackups,backupchains,pvc,pv,storageclasses"

func (c cluster) uninstall() {
	c.Apply(fmt.Sprintf(`{"apiVersion": "storage.simplyblock.io/v1alpha1", "kind": "StorageBackup", "metadata": {"name": "kept"},
		"spec": {"clusterName": %q, "pvcRef": {"name": %q}}}`, sandbox.ExampleCluster, c.Volumes[0].Name))
	backup := &v1alpha1.StorageBackup{ObjectMeta: harness.Meta("kept")}
	c.Kubectl("wait", "--for=condition=Ready", "--timeout=1m", "storagebackup/kept")
	c.Kubectl("wait", "--for=create", "--timeout=1m", "backupchain/"+c.Volumes[0].ID)
	c.Get(backup)
	require.NotEmpty(c.t, backup.Finalizers)

	c.leavesCleanly(func() { c.restricted(func() { c.helm("uninstall", "ballast") }) })
}

func (c cluster) plainManifests() {
	c.Kubectl("apply", "--server-side", "--force-conflicts", "--filename", c.pointed("install.yaml"))
	c.readyPods(2, version, c.operators)
	c.realGuard(version)
	c.webhooksAnswer()
	for _, object := range []client.Object{c.Cluster(), &v1alpha1.StorageBackup{ObjectMeta: harness.Meta("kept")}} {
		c.WaitFor(object, func() bool { return len(object.GetFinalizers()) > 0 })
	}
	c.leavesCleanly(func() {
		job := c.pointed("uninstall-job.yaml")
		c.Kubectl("apply", "--filename", job)
		c.Kubectl("wait", "--for=condition=Complete", "--timeout=2m", "job/ballast-uninstall")
		c.Kubectl("delete", "--filename", job, "--filename", dist("uninstall.yaml"))
	})
}

// takeOver uses the command of docs/takeover.md, on CRDs, roles and an account that are somebody else's.
func (c cluster) takeOver() {
	c.Kubectl("annotate", "crds,clusterroles,clusterrolebindings", "--selector", "app.kubernetes.io/name=ballast",
		"meta.helm.sh/release-name=simplyblock", "--overwrite")
	c.Kubectl("patch", "clusterrole", "simplyblock-storage-node-role", "--type=json", "--patch", `[{"op": "remove", "path": "/rules/0"}]`)
	c.Kubectl("create", "serviceaccount", "simplyblock-operator")
	c.helm("install", "ballast", chartArchive(), "--values", c.valuesFile,
		"--take-ownership", "--force-conflicts", "--set", "serviceAccount.create=false")
	c.webhooksAnswer()
	c.leavesCleanly(func() { c.helm("uninstall", "ballast") })
	c.Kubectl("get", "serviceaccount", "simplyblock-operator")
}

// pointed edits a manifest for the real node and the sandbox's backend, as a user would for theirs.
func (c cluster) pointed(file string) string {
	c.t.Helper()
	content, err := os.ReadFile(dist(file))
	require.NoError(c.t, err)
	write(c.t, dist("edited-"+file), strings.NewReplacer(
		`nodeSelector: {"kubernetes.io/os":"linux"}`,
		"nodeSelector: {kubernetes.io/hostname: system}\n      tolerations: [{key: system, operator: Exists}]",
		"- name: BALLAST_IMAGE\n",
		fmt.Sprintf("- {name: SIMPLYBLOCK_WEBAPI_BASE_URL, value: %q}\n            - name: BALLAST_IMAGE\n", c.backendURL),
	).Replace(string(content)))
	return dist("edited-" + file)
}

func (c cluster) leavesCleanly(uninstall func()) {
	guard := c.realGuard(version)
	c.BudgetsAre(5)
	effects, objects, pods := c.Effects(), c.uids(storageKinds), c.storagePods()
	uninstall()

	c.BudgetsAre(0)
	assert.Empty(c.t, c.pods(client.MatchingLabels{manifest.LabelRole: manifest.GuardRole}))
	assert.Empty(c.t, c.operators())
	assert.Empty(c.t, c.Kubectl("get", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "-o", "name"))
	kinds := strings.Join(strings.Fields(c.Kubectl("api-resources", "--api-group", v1alpha1.GroupVersion.Group, "-o", "name")), ",")
	assert.Empty(c.t, c.Kubectl("get", kinds, "-o", "jsonpath={.items[*].metadata.finalizers}"))
	c.Eventually(func() error {
		if c.guardRuns(guard) {
			return fmt.Errorf("the container of %s still runs", guard.Name)
		}
		return nil
	})

	assert.Equal(c.t, objects, c.uids(storageKinds))
	assert.Equal(c.t, pods, c.storagePods())
	assert.Empty(c.t, effects())
	c.Kubectl("auth", "can-i", "create", "pods", "--as=system:serviceaccount:simplyblock:simplyblock-storage-node-sa")
}
