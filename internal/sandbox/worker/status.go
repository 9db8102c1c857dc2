package worker

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// describe writes a run into its pod's status.
func describe(pod *corev1.Pod, run *podRun, ip string) {
	status := &pod.Status
	status.StartTime = &run.startedAt
	status.HostIP, status.HostIPs = ip, []corev1.HostIP{{IP: ip}}
	if pod.Spec.HostNetwork {
		status.PodIP, status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, spec := range pod.Spec.InitContainers {
		completed := &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: run.startedAt, FinishedAt: run.startedAt}
		status.InitContainerStatuses = append(status.InitContainerStatuses, corev1.ContainerStatus{
			Name: spec.Name, Image: spec.Image, Ready: true, State: corev1.ContainerState{Terminated: completed},
		})
	}
	ready := true
	for _, c := range run.containers {
		running := c.state.Running != nil
		ready = ready && running
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.spec.Name, Image: c.spec.Image, Ready: running, Started: &running, RestartCount: c.restarts, State: *c.state.DeepCopy(),
		})
	}
	status.Phase = phaseOf(pod, run)
	setCondition(pod, corev1.PodInitialized, true)
	setCondition(pod, corev1.ContainersReady, ready)
	setCondition(pod, corev1.PodReady, ready && gatesOpen(pod))
}

func gatesOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == gate.ConditionType && c.Status == corev1.ConditionTrue
		})
	})
}

func phaseOf(pod *corev1.Pod, run *podRun) corev1.PodPhase {
	phase := corev1.PodSucceeded
	for _, c := range run.containers {
		if c.state.Running != nil || pod.DeletionTimestamp == nil && c.wantsStart(pod.Spec.RestartPolicy) {
			return corev1.PodRunning
		}
		if c.state.Terminated == nil || c.state.Terminated.ExitCode != 0 {
			phase = corev1.PodFailed
		}
	}
	return phase
}

// markUnready is all that Kubernetes learns of a pod on a dead worker.
func markUnready(pod *corev1.Pod) {
	if pod.Status.Phase == corev1.PodRunning {
		setCondition(pod, corev1.PodReady, false)
	}
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	conditions := pod.Status.Conditions
	switch i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
	case i < 0:
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	case conditions[i].Status != condition.Status:
		conditions[i] = condition
	}
}
