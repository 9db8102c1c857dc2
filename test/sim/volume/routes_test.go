package volume_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestRoutesGiveAPodThatMountsAfterARemovalTheNewStandby(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		volume := env.AddVolume("a-stale-list", harness.VolumeOptions{StorageNode: nodes[0].Status.UUID, NoPod: true})
		env.Run(harness.Op("retire-standby", v1alpha1.ActionRemove, nodes[1]))
		conditionNames(env, v1alpha1.ConditionPathsListed, volume.Name)
		env.AddPod("afterwards", volume, harness.Worker(5))
		writes := env.StartWorkload(volume)
		env.Run(harness.Op("primary", v1alpha1.ActionRestart, nodes[0]))
		writes.Verify()
	})
}

func TestAPVCThatAsksForReplicationIsToldThatItGetsNone(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		workload := env.StartWorkload()
		env.Annotate(harness.PVC(volume), v1alpha1.AnnotationReplicationPolicy, "hourly")
		pvc := harness.PVC(volume)
		env.Get(pvc)
		event := env.WaitForEvent(pvc, v1alpha1.ReasonNotReplicated)
		assert.Equal(t, corev1.EventTypeWarning, event.Type)
		assert.Contains(t, event.Message, "hourly")
		class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: sandbox.ExampleClass}}
		env.Annotate(class, v1alpha1.AnnotationReplicationPolicy, "daily")
		conditionNames(env, v1alpha1.ConditionReplicated, env.Volumes[1].Name)

		env.Annotate(class, v1alpha1.AnnotationReplicationPolicy, "")
		env.Annotate(pvc, v1alpha1.AnnotationReplicationPolicy, "")
		conditionGoes(env, v1alpha1.ConditionReplicated)
		workload.Verify()
	})
}
