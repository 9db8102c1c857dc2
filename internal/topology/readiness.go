package topology

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/manifest"
)

// WorkerReady reports whether a worker's kubelet is alive and can run pods.
func WorkerReady(worker *corev1.Node) bool {
	return slices.ContainsFunc(worker.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// CannotStartOn says why a storage node could not start on a worker, or returns nothing. The
// backend would wait nine minutes on a cordoned one, and drop every other restart meanwhile.
func CannotStartOn(ctx context.Context, cache client.Reader, name string) ([]string, error) {
	var worker corev1.Node
	switch err := cache.Get(ctx, client.ObjectKey{Name: name}, &worker); {
	case apierrors.IsNotFound(err):
		return []string{fmt.Sprintf("worker %s no longer exists; relocate its nodes with action migrate", name)}, nil
	case err != nil:
		return nil, fmt.Errorf("reading worker %s: %w", name, err)
	case !WorkerReady(&worker):
		return []string{fmt.Sprintf("worker %s is not Ready; bring it back, or relocate its nodes with action migrate", name)}, nil
	case worker.Spec.Unschedulable:
		return []string{fmt.Sprintf("worker %s is cordoned, and no storage node can start there; uncordon it", name)}, nil
	}
	return nil, nil
}

// StorageNodePodBlocker is the blocker for a worker whose storage-node pod is not ready, or "". The backend
// stops, starts and removes nodes through that pod.
func StorageNodePodBlocker(ctx context.Context, cache client.Reader, namespace, worker string) (string, error) {
	var pods corev1.PodList
	if err := cache.List(
		ctx,
		&pods,
		client.InNamespace(namespace),
		client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp},
		client.UnsafeDisableDeepCopy,
	); err != nil {
		return "", fmt.Errorf("listing storage-node pods: %w", err)
	}
	if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == worker && PodReady(&pod) }) {
		return "", nil
	}
	return fmt.Sprintf("the storage-node pod on %s is not Ready; wait for it, or see its log", worker), nil
}

// PodReady reports whether a pod is ready and is not on its way out.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// WorkerAlive reports whether a worker exists and is alive.
func WorkerAlive(ctx context.Context, cache client.Reader, name string) (bool, error) {
	var worker corev1.Node
	if err := cache.Get(ctx, client.ObjectKey{Name: name}, &worker); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading worker %s: %w", name, err)
	}
	return WorkerReady(&worker), nil
}
