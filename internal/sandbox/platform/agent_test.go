package platform

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestSlots(t *testing.T) {
	for script, want := range map[string]int{
		"configure --max-lvol=75":                                  1,
		"configure --sockets-to-use=0,1":                           2,
		"configure --nodes-per-socket=2":                           2,
		"configure --sockets-to-use='0,1' --nodes-per-socket=2 -v": 4,
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{InitContainers: []corev1.Container{{}, {Command: []string{"sh", "-c"}, Args: []string{script}}}}}
		assert.Equal(t, want, slots(pod), script)
	}
}
