package volumes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/volumes"
)

func TestWhichPinCounts(t *testing.T) {
	const (
		selected, pinned = v1alpha1.AnnotationSelectedNode, v1alpha1.AnnotationPinnedVolume
		host, legacy     = v1alpha1.AnnotationHostID, v1alpha1.AnnotationLegacyHostID
	)
	for name, tc := range map[string]struct {
		annotations map[string]string
		want        string
	}{
		"none":                           {nil, ""},
		"a hint is no pin":               {map[string]string{"simplyblock.io/placement-hint": "x"}, ""},
		"selected-storage-node first":    {map[string]string{selected: "x", pinned: "y", host: "z"}, selected},
		"then pinned-volume":             {map[string]string{selected: "", pinned: "y", host: "z"}, pinned},
		"then the host-id keys in order": {map[string]string{host: "x", legacy: "y"}, host},
		"an empty selection is no pin":   {map[string]string{selected: " "}, ""},
		"an empty pinned-volume is one":  {map[string]string{pinned: ""}, pinned},
	} {
		assert.Equal(t, tc.want, volumes.Pins(tc.annotations).Preferred.Key, name)
	}
}

func TestEphemeralVolumesHavePVCsToo(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-0"}, Spec: corev1.PodSpec{Volumes: []corev1.Volume{
		{
			Name:         "data",
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-db-0"}},
		},
		{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}},
		{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}}}
	assert.Equal(t, []string{"data-db-0", "db-0-scratch"}, volumes.NamesIn(pod))
}
