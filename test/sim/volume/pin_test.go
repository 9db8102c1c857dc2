package volume_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

const strangerNode = "4e53efdd-0000-4000-8000-000000000000"

func awaitAnnotation(env *sim.Env, volume harness.Volume, key, value string) *corev1.PersistentVolumeClaim {
	pvc := harness.PVC(volume)
	env.WaitFor(pvc, func() bool { return pvc.Annotations[key] == value })
	return pvc
}

// awaitPinRequests waits until the migrations made for a volume's pins have exactly these targets.
func awaitPinRequests(t *testing.T, env *sim.Env, volume harness.Volume, targets ...string) (requests []v1alpha1.VolumeMigration) {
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

func unboundPVC(name string, annotations map[string]string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: name, Annotations: annotations},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new(sandbox.ExampleClass), AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}
}

// tryAnnotate sets an annotation on a volume's PVC, and returns the API server's warnings.
func tryAnnotate(t *testing.T, env *sim.Env, volume harness.Volume, key, value string) (string, error) {
	t.Helper()
	var warnings strings.Builder
	config := rest.CopyConfig(env.Config)
	config.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	user, err := client.New(config, client.Options{Scheme: env.Client.Scheme(), Mapper: env.Client.RESTMapper()})
	require.NoError(t, err)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	err = user.Patch(t.Context(), harness.PVC(volume), client.RawPatch(types.MergePatchType, patch))
	return warnings.String(), err
}

func TestPinMigratesTheVolumeAndRepeatsAFailedAttempt(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes, volume := nodeUUIDs(env), env.Volumes[0]
		workload := env.StartWorkload()
		env.Backend.FailMigrations(1)
		env.Annotate(harness.PVC(volume), v1alpha1.AnnotationSelectedNode, strings.ToUpper(nodes[2]))
		pvc := awaitAnnotation(env, volume, v1alpha1.AnnotationPinApplied, nodes[2])
		assert.Equal(t, nodes[2], env.NodeOf(volume))
		env.WaitForEvent(pvc, v1alpha1.EventMigrationRequested)
		env.WaitForEvent(pvc, v1alpha1.EventMigrationRetry)
		m := awaitPinRequests(t, env, volume, nodes[2])[0]
		assert.Regexp(t, `^pvc-pin-[0-9a-f]{16}$`, m.Name)
		assert.Len(t, m.Labels[v1alpha1.LabelPinnedPV], 32)
		assert.True(t, metav1.IsControlledBy(&m, env.Cluster()))
		env.WaitIdle()
		assert.EqualValues(t, 1, env.Cluster().Status.VolumeMoveGeneration, "only a completed migration counts")
		workload.Verify()
	})
}

func TestPinThatIsChangedOrRemovedWithdrawsItsMigration(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		nodes, volume := nodeUUIDs(env), env.Volumes[1]
		workload := env.StartWorkload()
		env.Backend.Refuse(backend.Always, "/continue")
		for _, target := range []string{nodes[0], nodes[3]} {
			env.Annotate(harness.PVC(volume), v1alpha1.AnnotationHostID, target)
			env.MigrationSays(&awaitPinRequests(t, env, volume, target)[0], "continue request refused")
		}
		env.Annotate(harness.PVC(volume), v1alpha1.AnnotationHostID, "")
		awaitPinRequests(t, env, volume)
		env.WaitIdle()
		assert.Equal(t, nodes[1], env.NodeOf(volume))
		assert.Zero(t, env.Cluster().Status.VolumeMoveGeneration, "only a completed migration counts")
		workload.Verify()
	})
}

func TestPinToAnUnknownNodeIsRefusedOrReportedOnce(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		nodes, volume := nodeUUIDs(env), env.Volumes[1]
		workload := env.StartWorkload()
		for _, bad := range []struct{ value, cause string }{{"worker-2", "is not a UUID"}, {strangerNode, "is not a storage node"}} {
			_, err := tryAnnotate(t, env, volume, v1alpha1.AnnotationSelectedNode, bad.value)
			require.ErrorContains(t, err, bad.cause)
			pvc := unboundPVC("bad", map[string]string{v1alpha1.AnnotationLegacyHostID: bad.value})
			require.ErrorContains(t, env.Client.Create(t.Context(), pvc), bad.cause)
		}
		foreign := unboundPVC("foreign", map[string]string{v1alpha1.AnnotationSelectedNode: "worker-2"})
		foreign.Spec.StorageClassName = new("another-driver")
		env.Create(foreign)

		whileOperatorIsDown(env, func() { env.Annotate(harness.PVC(volume), v1alpha1.AnnotationSelectedNode, strangerNode) })
		pvc := awaitAnnotation(env, volume, v1alpha1.AnnotationPinRejected, strangerNode)
		env.WaitForEvent(pvc, v1alpha1.EventInvalidPinTarget)
		env.Annotate(harness.PVC(volume), "example.com/unrelated", "allowed")
		env.Pass(5 * time.Minute)
		env.Annotate(harness.PVC(volume), v1alpha1.AnnotationSelectedNode, nodes[1])
		pvc = awaitAnnotation(env, volume, v1alpha1.AnnotationPinApplied, nodes[1])
		assert.NotContains(t, pvc.Annotations, v1alpha1.AnnotationPinRejected)
		events := env.Events(pvc, v1alpha1.EventInvalidPinTarget)
		require.Len(t, events, 1)
		assert.Nil(t, events[0].Series)
		awaitPinRequests(t, env, volume)
		workload.Verify()
	})
}

func TestPinOfANewPVCReachesTheCSIDriverInAnySpelling(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes := nodeUUIDs(env)
		workload := env.StartWorkload()
		pin := map[string]string{v1alpha1.AnnotationPinnedVolume: strings.ToUpper(nodes[1])}
		volume := env.AddVolume("born-pinned", harness.VolumeOptions{NoPod: true, Annotations: pin})
		assert.Equal(t, nodes[1], env.NodeOf(volume))
		pvc := awaitAnnotation(env, volume, v1alpha1.AnnotationPinApplied, nodes[1])
		assert.Equal(t, nodes[1], pvc.Annotations[v1alpha1.AnnotationSelectedNode])
		awaitPinRequests(t, env, volume)
		warnings, err := tryAnnotate(t, env, volume, v1alpha1.AnnotationPinnedVolume, nodes[0])
		require.NoError(t, err)
		assert.Contains(t, warnings, "takes precedence")
		env.Edit(pvc, func() {
			delete(pvc.Annotations, v1alpha1.AnnotationSelectedNode)
			delete(pvc.Annotations, v1alpha1.AnnotationPinnedVolume)
		})
		awaitAnnotation(env, volume, v1alpha1.AnnotationPinApplied, "")
		workload.Verify()
	})
}

func TestPinMadeBeforeTheCopyAbortsARebalancingMigration(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {

		workload := env.StartWorkload()
		volume := env.AddVolume("pinned-late", harness.VolumeOptions{NoPod: true})
		home, effects := env.NodeOf(volume), env.Effects()
		pinOnceItSays := func(name, text string) {
			m := harness.Migration(name, volume, env.Elsewhere(volume).Status.UUID)
			m.Labels = map[string]string{v1alpha1.LabelRebalancer: "true"}
			env.Create(m)
			env.MigrationSays(m, text)
			env.Annotate(harness.PVC(volume), v1alpha1.AnnotationSelectedNode, home)
			env.MigrationEnds(m, v1alpha1.MigrationAborted)
			assert.Contains(t, m.Status.Message, "pinned")
			awaitAnnotation(env, volume, v1alpha1.AnnotationPinApplied, home)
			env.Annotate(harness.PVC(volume), v1alpha1.AnnotationSelectedNode, "")
			awaitAnnotation(env, volume, v1alpha1.AnnotationPinApplied, "")
		}
		configureMigrations(env, &v1alpha1.VolumeMigrationSettings{Enabled: new(false)})
		pinOnceItSays("pending", "cannot move yet")
		configureMigrations(env, nil)
		env.Backend.Refuse(backend.Always, "/continue")
		pinOnceItSays("validating", "continue request refused")
		assert.Equal(t, map[string]int{"migration.create": 1, "migration.cancel": 1}, effects())
		workload.Verify()
	})
}

func TestPinsMigrateASharedSubsystemOnlyWhenTheyAgree(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		nodes := nodeUUIDs(env)
		workload := env.StartWorkload()
		options := harness.VolumeOptions{
			Class: sharedClass(env), NoPod: true,
			Annotations: map[string]string{v1alpha1.AnnotationSelectedNode: nodes[0]},
		}
		left, right := env.AddVolume("left", options), env.AddVolume("right", options)
		env.Annotate(harness.PVC(left), v1alpha1.AnnotationSelectedNode, nodes[3])
		pvc := awaitAnnotation(env, left, v1alpha1.AnnotationPinApplied, "")
		env.WaitForEvent(pvc, v1alpha1.EventPinConflict)
		awaitPinRequests(t, env, left)

		env.Annotate(harness.PVC(right), v1alpha1.AnnotationSelectedNode, nodes[3])
		awaitAnnotation(env, left, v1alpha1.AnnotationPinApplied, nodes[3])
		awaitAnnotation(env, right, v1alpha1.AnnotationPinApplied, nodes[3])
		env.WaitIdle()
		assert.EqualValues(t, 1, env.Cluster().Status.VolumeMoveGeneration)
		workload.Verify()
	})
}
