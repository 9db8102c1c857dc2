package manifest

import (
	corev1 "k8s.io/api/core/v1"
)

// agentResources are those of a container that runs Ballast's own program. They name every request and limit that a ResourceQuota
// may demand. The request for CPU is zero, because a kubelet whose CPU is fully booked would reject the pod.
func agentResources(memoryRequest, memoryLimit string) corev1.ResourceRequirements {
	return resources("0", memoryRequest, "250m", memoryLimit)
}

// unprivileged meets the restricted Pod Security Standard. It leaves the user to the image, or to OpenShift, which refuses a fixed one.
func unprivileged() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsNonRoot: new(true), ReadOnlyRootFilesystem: new(true),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}
