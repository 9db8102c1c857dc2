package volume_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestPlacementSpreadsABurstOfPVCsOverTheMeasuredNodes(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		nodes := nodeUUIDs(env)
		workload := env.StartWorkload()
		hintOf := func(name string, annotations map[string]string, options ...client.CreateOption) string {
			pvc := unboundPVC(name, annotations)
			require.NoError(t, env.Client.Create(t.Context(), pvc, options...))
			return pvc.Annotations[v1alpha1.AnnotationPlacementHint]
		}
		assert.Empty(t, hintOf("before-probes", nil))

		// The probes cannot create their volumes, so these measurements stand. The last node has none.
		env.Backend.Refuse(backend.Always, "POST ")
		cluster := env.Cluster()
		whileOperatorIsDown(env, func() {
			env.Edit(cluster, func() {
				cluster.Spec.VolumeAutoPlacement = &v1alpha1.VolumeAutoPlacement{
					LatencyBenchmarkEnabled: new(true), LatencyBenchmarkInterval: "1h",
				}
			})
			for i, latency := range []int{1000, 1100, 9000} {
				patch := fmt.Appendf(nil,
					`{"status":{"latencyMetrics":{"nodeUUID":%q,"baselineP50NS":1000,"baselineP99NS":2000,"p50NS":%d,"measuredAt":%q}}}`,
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
		workload.Verify()
	})
}

func TestPlacementHintGoesWhenItsNodeCannotTakeTheVolume(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		nodes := nodeUUIDs(env)
		workload := env.StartWorkload()
		stale := unboundPVC("stale", map[string]string{v1alpha1.AnnotationPlacementHint: nodes[1]})
		sound := unboundPVC("sound", map[string]string{v1alpha1.AnnotationPlacementHint: nodes[0]})
		env.Create(stale, sound)
		env.Run(harness.Op("suspend", v1alpha1.ActionSuspend, env.StorageNodes()[1]))
		assert.Contains(t, env.WaitForEvent(stale, v1alpha1.EventPlacementHintRemoved).Message, "is suspended")
		env.AddPod("stale", harness.Volume{Namespace: stale.Namespace, Name: stale.Name}, "")
		env.Get(sound)
		assert.Equal(t, nodes[0], sound.Annotations[v1alpha1.AnnotationPlacementHint])
		workload.Verify()
	})
}
