package scenario_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

const strangerNode = "4e53efdd-0000-4000-8000-000000000000"

// whileOperatorIsDown runs change with no webhook to stop it, and no controller to see it.
func whileOperatorIsDown(t *testing.T, env *harness.Env, change func()) {
	t.Helper()
	require.NoError(t, env.Sandbox.StopOperator())
	change()
	require.NoError(t, env.Sandbox.StartOperator())
	require.NoError(t, env.Sandbox.WaitForOperator(t.Context()))
}

func awaitAnnotation(t *testing.T, env *harness.Env, volume harness.Volume, key, value string) *corev1.PersistentVolumeClaim {
	t.Helper()
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}
	env.WaitFor(pvc, func() bool { return pvc.Annotations[key] == value })
	return pvc
}

// awaitPinRequests waits until the migrations made for a volume's pins have exactly these targets.
func awaitPinRequests(t *testing.T, env *harness.Env, volume harness.Volume, targets ...string) (requests []v1alpha1.VolumeMigration) {
	t.Helper()
	env.Eventually(func() error {
		var list v1alpha1.VolumeMigrationList
		require.NoError(t, env.Client.List(t.Context(), &list, client.HasLabels{v1alpha1.LabelPinnedPV}))
		var have []string
		requests = nil
		for _, m := range list.Items {
			if m.Spec.PVName == volume.PV {
				have, requests = append(have, m.Spec.TargetNodeUUID), append(requests, m)
			}
		}
		if !assert.ObjectsAreEqual(targets, have) {
			return fmt.Errorf("the requests go to %v, not %v", have, targets)
		}
		return nil
	})
	return requests
}

func unboundClaim(name string, annotations map[string]string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: name, Annotations: annotations},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new(sandbox.ExampleClass), AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}
}

func TestPins(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 2})
	var nodes []string
	for _, node := range env.StorageNodes() {
		nodes = append(nodes, node.Status.UUID)
	}
	first, second := env.Volumes[0], env.Volumes[1]
	workload := env.StartWorkload()

	step(t, env, "a pin moves the volume, and a failed attempt is repeated", func(t *testing.T, env *harness.Env) {
		env.Backend.FailMigrations(1)
		annotate(env, first, v1alpha1.AnnotationSelectedNode, strings.ToUpper(nodes[2]))
		pvc := awaitAnnotation(t, env, first, v1alpha1.AnnotationPinApplied, nodes[2])
		assert.Equal(t, nodes[2], env.NodeOf(first))
		env.WaitForEvent(pvc, v1alpha1.EventMigrationRequested)
		env.WaitForEvent(pvc, v1alpha1.EventMigrationRetry)
		m := awaitPinRequests(t, env, first, nodes[2])[0]
		assert.Regexp(t, `^pvc-pin-[0-9a-f]{16}$`, m.Name)
		assert.Len(t, m.Labels[v1alpha1.LabelPinnedPV], 32)
		assert.True(t, metav1.IsControlledBy(&m, env.Cluster()))
	})

	step(t, env, "a changed or removed pin withdraws its request", func(t *testing.T, env *harness.Env) {
		env.Backend.Refuse(backend.Always, "/continue")
		for _, target := range []string{nodes[0], nodes[3]} {
			annotate(env, second, v1alpha1.AnnotationHostID, target)
			env.MigrationSays(&awaitPinRequests(t, env, second, target)[0], "continue request refused")
		}
		env.Kubectl("annotate", "pvc", second.Name, v1alpha1.AnnotationHostID+"-")
		awaitPinRequests(t, env, second)
		env.WaitIdle()
		assert.Equal(t, nodes[1], env.NodeOf(second))
		assert.EqualValues(t, 1, env.Cluster().Status.VolumeMoveGeneration, "only a completed move counts")
	})

	step(t, env, "an unknown node is refused, or reported once if it slips through", func(t *testing.T, env *harness.Env) {
		for value, cause := range map[string]string{"worker-2": "is not a UUID", strangerNode: "is not a storage node"} {
			output, err := env.TryKubectl("annotate", "pvc", second.Name, v1alpha1.AnnotationSelectedNode+"="+value)
			require.Error(t, err)
			assert.Contains(t, output, cause)
			require.ErrorContains(t, env.Client.Create(t.Context(), unboundClaim("bad", map[string]string{v1alpha1.AnnotationLegacyHostID: value})), cause)
		}
		foreign := unboundClaim("foreign", map[string]string{v1alpha1.AnnotationSelectedNode: "worker-2"})
		foreign.Spec.StorageClassName = new("another-driver")
		env.Create(foreign)

		whileOperatorIsDown(t, env, func() { annotate(env, second, v1alpha1.AnnotationSelectedNode, strangerNode) })
		pvc := awaitAnnotation(t, env, second, v1alpha1.AnnotationPinRejected, strangerNode)
		env.WaitForEvent(pvc, v1alpha1.EventInvalidPinTarget)
		annotate(env, second, "example.com/unrelated", "allowed")
		annotate(env, second, v1alpha1.AnnotationSelectedNode, nodes[1])
		pvc = awaitAnnotation(t, env, second, v1alpha1.AnnotationPinApplied, nodes[1])
		assert.NotContains(t, pvc.Annotations, v1alpha1.AnnotationPinRejected)
		events := env.Events(pvc, v1alpha1.EventInvalidPinTarget)
		require.Len(t, events, 1)
		assert.Nil(t, events[0].Series)
		awaitPinRequests(t, env, second)
	})

	step(t, env, "a new PVC's pin reaches the CSI driver in any spelling", func(t *testing.T, env *harness.Env) {
		volume := env.AddVolume("born-pinned", harness.VolumeOptions{NoPod: true, Annotations: map[string]string{v1alpha1.AnnotationPinnedVolume: strings.ToUpper(nodes[1])}})
		assert.Equal(t, nodes[1], env.NodeOf(volume))
		pvc := awaitAnnotation(t, env, volume, v1alpha1.AnnotationPinApplied, nodes[1])
		assert.Equal(t, nodes[1], pvc.Annotations[v1alpha1.AnnotationSelectedNode])
		awaitPinRequests(t, env, volume)
		assert.Contains(t, env.Kubectl("annotate", "pvc", volume.Name, "--overwrite", v1alpha1.AnnotationPinnedVolume+"="+nodes[0]), "takes precedence")
		env.Kubectl("annotate", "pvc", volume.Name, v1alpha1.AnnotationSelectedNode+"-", v1alpha1.AnnotationPinnedVolume+"-")
		awaitAnnotation(t, env, volume, v1alpha1.AnnotationPinApplied, "")
	})

	step(t, env, "a rebalancing move yields to a pin made before its copy", func(t *testing.T, env *harness.Env) {
		volume := env.AddVolume("pinned-late", harness.VolumeOptions{NoPod: true})
		home, effects := env.NodeOf(volume), env.Effects()
		pinOnceItSays := func(name, text string) {
			m := harness.Migration(name, volume, elsewhere(env, volume).Status.UUID)
			m.Labels = map[string]string{v1alpha1.LabelRebalancer: "true"}
			env.Create(m)
			env.MigrationSays(m, text)
			annotate(env, volume, v1alpha1.AnnotationSelectedNode, home)
			env.MigrationEnds(m, v1alpha1.MigrationAborted)
			assert.Contains(t, m.Status.Message, "pinned")
			awaitAnnotation(t, env, volume, v1alpha1.AnnotationPinApplied, home)
			env.Kubectl("annotate", "pvc", volume.Name, v1alpha1.AnnotationSelectedNode+"-")
			awaitAnnotation(t, env, volume, v1alpha1.AnnotationPinApplied, "")
		}
		configureMigrations(env, &v1alpha1.VolumeMigrationSettings{Enabled: new(false)})
		pinOnceItSays("pending", "cannot move yet")
		configureMigrations(env, nil)
		env.Backend.Refuse(backend.Always, "/continue")
		pinOnceItSays("validating", "continue request refused")
		assert.Equal(t, map[string]int{"migration.create": 1, "migration.cancel": 1}, effects())
	})

	step(t, env, "a shared subsystem moves only when its pins agree", func(t *testing.T, env *harness.Env) {
		pool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta("shared"), Spec: v1alpha1.StoragePoolSpec{
			ClusterName: sandbox.ExampleCluster, StorageClassParameters: &v1alpha1.StorageClassParameters{MaxNamespacePerSubsys: "8"},
		}}
		env.Create(pool)
		env.Kubectl("wait", "--for=condition=Ready", "storagepool/shared")
		options := harness.VolumeOptions{
			Class: "simplyblock-simplyblock-" + sandbox.ExampleCluster + "-shared", NoPod: true,
			Annotations: map[string]string{v1alpha1.AnnotationSelectedNode: nodes[0]},
		}
		left, right := env.AddVolume("left", options), env.AddVolume("right", options)
		annotate(env, left, v1alpha1.AnnotationSelectedNode, nodes[3])
		pvc := awaitAnnotation(t, env, left, v1alpha1.AnnotationPinApplied, "")
		env.WaitForEvent(pvc, v1alpha1.EventPinConflict)
		awaitPinRequests(t, env, left)

		annotate(env, right, v1alpha1.AnnotationSelectedNode, nodes[3])
		awaitAnnotation(t, env, left, v1alpha1.AnnotationPinApplied, nodes[3])
		awaitAnnotation(t, env, right, v1alpha1.AnnotationPinApplied, nodes[3])
		env.WaitIdle()
		assert.EqualValues(t, 2, env.Cluster().Status.VolumeMoveGeneration)
	})

	step(t, env, "a burst of new PVCs spreads over the measured nodes", func(t *testing.T, env *harness.Env) {
		testHints(t, env, nodes)
	})

	step(t, env, "a hint goes when its node cannot take the volume", func(t *testing.T, env *harness.Env) {
		stale := unboundClaim("stale", map[string]string{v1alpha1.AnnotationPlacementHint: nodes[1]})
		sound := unboundClaim("sound", map[string]string{v1alpha1.AnnotationPlacementHint: nodes[0]})
		env.Create(stale, sound)
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, env.StorageNodes()[1]))
		assert.Contains(t, env.WaitForEvent(stale, v1alpha1.EventPlacementHintRemoved).Message, "is suspended")
		env.AddPod("stale", harness.Volume{Namespace: stale.Namespace, Name: stale.Name}, "")
		env.Get(sound)
		assert.Equal(t, nodes[0], sound.Annotations[v1alpha1.AnnotationPlacementHint])
	})

	workload.Verify()
}

func testHints(t *testing.T, env *harness.Env, nodes []string) {
	hintOf := func(name string, annotations map[string]string, options ...client.CreateOption) string {
		pvc := unboundClaim(name, annotations)
		require.NoError(t, env.Client.Create(t.Context(), pvc, options...))
		return pvc.Annotations[v1alpha1.AnnotationPlacementHint]
	}
	assert.Empty(t, hintOf("before-probes", nil))

	// The probes cannot create their volumes, so these measurements stand. The last node has none.
	env.Backend.Refuse(backend.Always, "POST ")
	cluster := env.Cluster()
	whileOperatorIsDown(t, env, func() {
		env.Edit(cluster, func() {
			cluster.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{LatencyBenchmarkEnabled: new(true), LatencyBenchmarkInterval: "1h"}
		})
		for i, latency := range []int{1000, 1100, 9000} {
			patch := fmt.Appendf(nil, `{"status":{"latencyMetrics":{"nodeUUID":%q,"baselineP50NS":1000,"baselineP99NS":2000,"p50NS":%d,"measuredAt":%q}}}`,
				nodes[i], latency, metav1.NowMicro().UTC().Format(metav1.RFC3339Micro))
			require.NoError(t, env.Client.Status().Patch(t.Context(), &env.StorageNodes()[i], client.RawPatch(types.MergePatchType, patch)))
		}
	})
	env.Eventually(func() error {
		if hintOf("dry", nil, client.DryRunAll) == "" {
			return errors.New("no hint yet")
		}
		return nil
	})
	for range 3 {
		assert.Equal(t, nodes[0], hintOf("dry", nil, client.DryRunAll), "a dry run reserves nothing")
	}
	burst := map[string]int{}
	for i := range 8 {
		burst[hintOf(fmt.Sprint("burst-", i), nil)]++
	}
	assert.Equal(t, map[string]int{nodes[0]: 4, nodes[1]: 4}, burst)
	assert.Empty(t, hintOf("beside-its-pod", map[string]string{v1alpha1.AnnotationPodAffinity: "true"}))
	assert.Empty(t, hintOf("pinned", map[string]string{v1alpha1.AnnotationSelectedNode: nodes[2]}))
	assert.Equal(t, nodes[2], hintOf("own-hint", map[string]string{v1alpha1.AnnotationPlacementHint: nodes[2]}))
}
