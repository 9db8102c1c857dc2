package volumes

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// After a reboot a pod stays Running while the kubelet mounts its volumes again. A check in that time finds nothing connected.
func TestAPodThatStartsAnewInPlaceNeedsANewCheck(t *testing.T) {
	named := func(condition corev1.PodConditionType, since int64) map[string]string {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "db"}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(time.Unix(since, 0))},
		}}}
		return ByWorker([]Consumer{consumerOf(pod)})
	}
	assert.NotEqual(t, named(corev1.PodReadyToStartContainers, 1), named(corev1.PodReadyToStartContainers, 2))
	assert.Equal(t, named(corev1.PodReady, 1), named(corev1.PodReady, 2), "a container's crash mounts nothing")
}

func TestARunningPodWithoutASandboxIsNotAttached(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	assert.True(t, consumerOf(pod).Attached)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse}}
	assert.False(t, consumerOf(pod).Attached)
}
