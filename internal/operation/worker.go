package operation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// WorkerReady reports whether a worker's kubelet is alive and can run pods.
func WorkerReady(worker *corev1.Node) bool {
	return slices.ContainsFunc(worker.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
