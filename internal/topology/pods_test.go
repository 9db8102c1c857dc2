package topology_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/internal/topology"
)

func TestPodProblem(t *testing.T) {
	in := func(state corev1.ContainerState) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: state}}}
	}
	for want, status := range map[string]corev1.PodStatus{
		"":                          in(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}),
		"ErrImagePull: denied":      in(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "denied"}}),
		"OOMKilled (exit code 137)": in(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}}),
		"no route": in(corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{Message: "dialling\nno route\n", ExitCode: 1},
		}),
		"OutOfcpu: too little": {Reason: "OutOfcpu", Message: "too little"},
		"Unschedulable: tainted": {Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "tainted"},
		}},
	} {
		assert.Equal(t, want, topology.PodProblem(&corev1.Pod{Status: status}))
	}
}
