package sbctl

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheContainerDecidesHowACommandStands(t *testing.T) {
	pod := func(phase corev1.PodPhase, unreadyFor time.Duration, end *corev1.ContainerStateTerminated) *corev1.Pod {
		ready := corev1.PodCondition{
			Type:               corev1.PodReady,
			Status:             corev1.ConditionFalse,
			LastTransitionTime: metav1.NewTime(time.Now().Add(-unreadyFor)),
		}
		return &corev1.Pod{Status: corev1.PodStatus{
			Phase: phase, Conditions: []corev1.PodCondition{ready},
			ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: end}}},
		}}
	}
	for name, c := range map[string]struct {
		pod                 *corev1.Pod
		runs, ended, failed bool
	}{
		"pending":                     {pod: pod(corev1.PodPending, 0, nil)},
		"just started":                {pod: pod(corev1.PodRunning, 0, nil), runs: true},
		"on a dead worker":            {pod: pod(corev1.PodRunning, time.Hour, nil)},
		"done before its pod says so": {pod: pod(corev1.PodRunning, 0, &corev1.ContainerStateTerminated{}), ended: true},
		"failed before its pod says so": {
			pod: pod(corev1.PodRunning, 0, &corev1.ContainerStateTerminated{ExitCode: 1}), ended: true, failed: true,
		},
		"rejected by the kubelet": {pod: pod(corev1.PodFailed, 0, nil), ended: true, failed: true},
	} {
		ended, failed := outcome(c.pod)
		assert.Equal(t, []bool{c.runs, c.ended, c.failed}, []bool{runs(c.pod), ended, failed}, name)
	}
}

func TestAFailureIsTheLastErrorInTheLog(t *testing.T) {
	for log, want := range map[string]string{
		"12:00 ERROR first\n12:01: ERROR: Failed to start spdk\n12:02 INFO cleaning up\n": "Failed to start spdk",
		"ERROR passing\nWARNING device is online\n":                                       "WARNING device is online",
		"usage: sbctl\nunrecognized arguments\n":                                          "unrecognized arguments",
	} {
		end := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: log}}
		assert.Equal(t, want, failure(&corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: end}}}}))
	}
}

func TestAFailureQuotesNoRoutineLine(t *testing.T) {
	end := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "12:02 INFO cleaning up\n"}}
	pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: end}}}}
	assert.Contains(t, failure(pod), "does not explain")
}
