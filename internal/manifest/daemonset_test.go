package manifest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestEmptyResourcesMeanTheDefaults(t *testing.T) {
	resourcesOf := func(given *corev1.ResourceRequirements) (all []corev1.ResourceRequirements) {
		spec := v1alpha1.StorageNodeSetSpec{ContainerResources: given, InitContainerResources: given}
		pod := StorageNodeDaemonSet(&v1alpha1.StorageNodeSet{Spec: spec}, "image").Spec.Template.Spec
		for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
			all = append(all, container.Resources)
		}
		return all
	}
	assert.Equal(t, resourcesOf(nil), resourcesOf(&corev1.ResourceRequirements{}))
	own := corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}}
	assert.Equal(t, slices.Repeat([]corev1.ResourceRequirements{own}, 3), resourcesOf(&own))
}
