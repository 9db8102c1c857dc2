package integration_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// TestSandbox checks the stand-ins, and that they punish the mistakes that an operator could make.
func TestSandbox(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	cluster := startHandmade(t)
	run := func(name string, check func(*testing.T, *handmade)) {
		t.Run(name, func(t *testing.T) {
			h := *cluster
			h.t, h.Env = t, cluster.For(t)
			check(t, &h)
		})
	}
	run("a PVC lives from its first consumer to its deletion", checkPVCLifecycle)
	run("volumes share a subsystem and its paths", checkSharedSubsystem)
	run("a pin beats a hint, and only the hint is dropped", checkPlacement)
	run("the backend takes only the operator's account", checkTokens)
	run("the control plane writes to the cluster's status", checkStatusWrites)
	run("a cutover needs a validated path", checkCutover)
	run("a killed worker's pods come back with it", checkKillAndRevive)
	// This one ruins the cluster.
	run("an unguarded drain kills a storage node, and a second host down gives I/O errors", checkHostsDown)
}

func checkPVCLifecycle(t *testing.T, h *handmade) {
	h.Apply(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: scheduled}
spec: {storageClassName: ` + sandbox.ExampleClass + `, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: scheduled}
spec:
  containers: [{name: app, image: example.com/app}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: scheduled}}]
`)
	pod := &corev1.Pod{ObjectMeta: harness.Meta("scheduled")}
	h.WaitFor(pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta("scheduled")}
	h.Get(pvc)
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pvc.Spec.VolumeName}}
	h.Get(pv)
	handle := strings.Split(pv.Spec.CSI.VolumeHandle, ":")
	require.Len(t, handle, 3)
	assert.Equal(t, h.id, handle[0])
	assert.Equal(t, "xfs", pv.Spec.CSI.FSType)
	assert.Subset(t, pv.Spec.CSI.VolumeAttributes, map[string]string{
		"uuid": handle[2], "model": handle[2], "nsId": "1", "targetType": "tcp", "pool_name": "pool",
	})

	h.Delete(pod)
	h.Delete(pvc)
	h.WaitGone(pv)
	var volume struct{ Status string }
	_, err := h.TryREST(http.MethodGet, h.url+"/storage-pools/"+handle[1]+"/volumes/"+handle[2]+"/", nil, &volume)
	if err == nil {
		assert.Equal(t, "in_deletion", volume.Status)
	} else {
		assert.ErrorContains(t, err, "status 404")
	}
}

func checkSharedSubsystem(t *testing.T, h *handmade) {
	h.addClass("shared", 4)
	options := harness.VolumeOptions{Class: "shared", StorageNode: h.nodes[0], Worker: harness.Worker(5)}
	first, second := h.AddVolume("first", options), h.AddVolume("second", options)
	assert.Equal(t, first.NQN, second.NQN)

	pod := &corev1.Pod{ObjectMeta: harness.Meta(first.Name)}
	h.Delete(pod)
	h.WaitGone(pod)
	_, mounted := h.Sandbox.Workers.Connected(first.ID)()
	assert.False(t, mounted)
	paths, _ := h.Sandbox.Workers.Connected(second.ID)()
	assert.Len(t, paths, 2)
}

func checkPlacement(t *testing.T, h *handmade) {
	volume := h.AddVolume("pinned", harness.VolumeOptions{
		NoPod: true, StorageNode: h.nodes[1], Annotations: map[string]string{v1alpha1.AnnotationSelectedNode: h.nodes[2]},
	})
	assert.Equal(t, h.nodes[2], h.NodeOf(volume))
	require.NoError(t, h.write(volume))
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}
	h.WaitFor(pvc, func() bool { return pvc.Annotations[csi.AnnotationPlacementHint] == "" })
	assert.Contains(t, pvc.Annotations, v1alpha1.AnnotationSelectedNode)
}

func checkKillAndRevive(t *testing.T, h *handmade) {
	volume := h.AddVolume("rebooted", harness.VolumeOptions{Worker: harness.Worker(4)})
	pod := &corev1.Pod{ObjectMeta: harness.Meta(volume.Name)}
	ready := func() bool {
		return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	}

	h.KillWorker(volume.Worker)
	assert.Contains(t, h.Kubectl("get", "node", volume.Worker), "NotReady")
	h.WaitFor(pod, func() bool { return !ready() })

	h.ReviveWorker(volume.Worker)
	h.WaitFor(pod, ready)
	assert.EqualValues(t, 1, pod.Status.ContainerStatuses[0].RestartCount)
	_, mounted := h.Sandbox.Workers.Connected(volume.ID)()
	assert.True(t, mounted)
}

func checkTokens(t *testing.T, h *handmade) {
	list := func(account string) error {
		api := csi.REST{URL: h.Sandbox.BackendURL, Token: strings.TrimSpace(h.Kubectl("create", "token", account))}
		_, err := api.Call(t.Context(), http.MethodGet, "/api/v2/clusters/", nil, nil)
		return err
	}
	require.NoError(t, list("simplyblock-operator"))
	require.ErrorContains(t, list("default"), "status 401")
}

func checkStatusWrites(_ *testing.T, h *handmade) {
	cluster := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta("handmade")}
	h.WaitFor(cluster, func() bool { return cluster.Status.Status == "active" })
}
