package volumes

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// HoldsVolumes reports whether a pod has PVCs that its worker has connected, or is connecting again after a reboot.
func HoldsVolumes(pod *corev1.Pod) bool {
	finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	mounted := pod.Status.Phase == corev1.PodRunning || consumerOf(pod).Attached
	return pod.Spec.NodeName != "" && !finished && mounted && len(NamesIn(pod)) > 0
}

// AttachedConsumers returns the pods for which HoldsVolumes is true, by PVC. It lists the cache once.
func AttachedConsumers(ctx context.Context, cache client.Reader) (map[client.ObjectKey][]Consumer, error) {
	var pods corev1.PodList
	if err := cache.List(ctx, &pods, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	byPVC := map[client.ObjectKey][]Consumer{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if !HoldsVolumes(pod) {
			continue
		}
		consumer := consumerOf(pod)
		for _, name := range NamesIn(pod) {
			pvc := client.ObjectKey{Namespace: pod.Namespace, Name: name}
			byPVC[pvc] = append(byPVC[pvc], consumer)
		}
	}
	return byPVC, nil
}
