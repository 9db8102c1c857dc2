package topology

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// WorkerReady reports whether a worker's kubelet is alive and can run pods.
func WorkerReady(worker *corev1.Node) bool {
	return slices.ContainsFunc(worker.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// InSyncCondition returns a worker's condition StorageInSync, which is empty if it has none.
func InSyncCondition(worker *corev1.Node) corev1.NodeCondition {
	if i := slices.IndexFunc(worker.Status.Conditions, isInSyncCondition); i >= 0 {
		return worker.Status.Conditions[i]
	}
	return corev1.NodeCondition{}
}

// WithoutInSyncCondition returns a copy of the worker that lacks that condition.
func WithoutInSyncCondition(worker *corev1.Node) *corev1.Node {
	changed := worker.DeepCopy()
	changed.Status.Conditions = slices.DeleteFunc(changed.Status.Conditions, isInSyncCondition)
	return changed
}

func isInSyncCondition(c corev1.NodeCondition) bool { return c.Type == v1alpha1.ConditionStorageInSync }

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

// WorkerAlive reports whether a worker exists and is alive.
func WorkerAlive(ctx context.Context, cache client.Reader, name string) (bool, error) {
	var worker corev1.Node
	if err := cache.Get(ctx, client.ObjectKey{Name: name}, &worker); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading worker %s: %w", name, err)
	}
	return WorkerReady(&worker), nil
}

// OutOfService reports whether somebody has told Kubernetes that a worker's machine is off, and its kubelet does not contradict that.
func OutOfService(worker *corev1.Node) bool {
	return !WorkerReady(worker) &&
		slices.ContainsFunc(worker.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

// Leaving reports whether a worker's machine is about to go for good.
func Leaving(worker *corev1.Node) bool {
	_, marked := worker.Labels[v1alpha1.LabelLeaving]
	return marked || worker.DeletionTimestamp != nil
}

// SelectedAsSpare reports whether a set's replacement.workerSelector picks the worker.
func SelectedAsSpare(set *v1alpha1.StorageNodeSet, worker *corev1.Node) bool {
	if set.Spec.Replacement == nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(&set.Spec.Replacement.WorkerSelector)
	return err == nil && !selector.Empty() && selector.Matches(labels.Set(worker.Labels))
}

// Misnamed says why no SPDK pod could be scheduled on a worker, or returns "". The backend selects the worker by its hostname label,
// and takes that to be the Node's name.
func Misnamed(worker *corev1.Node) string {
	if label := worker.Labels[corev1.LabelHostname]; label != "" && label != worker.Name {
		return fmt.Sprintf("has %s=%s, and simplyblock needs that to be the Node's name", corev1.LabelHostname, label)
	}
	return ""
}
