package volumes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Consumer is a pod that uses a volume on some worker, or is about to.
type Consumer struct {
	Pod    client.ObjectKey
	UID    types.UID
	Worker string
	// Attached means that the worker has surely connected the volume.
	Attached bool
	// SandboxSince is when the pod last got or lost its sandbox, as after a reboot of its worker. It is zero if that is unknown.
	SandboxSince time.Time
}

func (c Consumer) String() string { return c.Pod.String() }

// NamesIn returns the names of the PVCs that a pod uses.
func NamesIn(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

// CachedConsumers returns the PVCs' consumers as the cache knows them.
func CachedConsumers(ctx context.Context, cache client.Reader, pvcs []client.ObjectKey) ([]Consumer, error) {
	var pods []corev1.Pod
	for _, pvc := range pvcs {
		var list corev1.PodList
		if err := cache.List(ctx, &list, client.InNamespace(pvc.Namespace), client.MatchingFields{pvcIndex: pvc.Name}); err != nil {
			return nil, fmt.Errorf("finding the pods of PVC %s: %w", pvc, err)
		}
		pods = append(pods, list.Items...)
	}
	return consumers(pods, pvcs), nil
}

func consumers(pods []corev1.Pod, pvcs []client.ObjectKey) []Consumer {
	var found []Consumer
	seen := sets.New[types.UID]()
	for i := range pods {
		pod := &pods[i]
		uses := slices.ContainsFunc(NamesIn(pod), func(name string) bool {
			return slices.Contains(pvcs, client.ObjectKey{Namespace: pod.Namespace, Name: name})
		})
		finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if uses && pod.Spec.NodeName != "" && !finished && !seen.Has(pod.UID) {
			seen.Insert(pod.UID)
			found = append(found, consumerOf(pod))
		}
	}
	return found
}

// consumerOf goes by the pod's sandbox, which the kubelet creates once it has mounted the volumes. The phase tells less, since it stays
// Running while the kubelet mounts them again after a reboot.
func consumerOf(pod *corev1.Pod) Consumer {
	consumer := Consumer{
		Pod: client.ObjectKeyFromObject(pod), UID: pod.UID, Worker: pod.Spec.NodeName, Attached: pod.Status.Phase == corev1.PodRunning,
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReadyToStartContainers {
			consumer.Attached, consumer.SandboxSince = condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
	}
	return consumer
}

// ByWorker maps each worker to a text that names its consumers. The text changes when a pod is replaced, or starts anew in
// place. The worker may then have connected the volume again, so its paths need a new check.
func ByWorker(consumers []Consumer) map[string]string {
	uids := map[string][]string{}
	for _, consumer := range consumers {
		uids[consumer.Worker] = append(uids[consumer.Worker], fmt.Sprint(consumer.UID, "@", consumer.SandboxSince.Unix()))
	}
	byWorker := map[string]string{}
	for worker, pods := range uids {
		byWorker[worker] = strings.Join(slices.Sorted(slices.Values(pods)), ",")
	}
	return byWorker
}

// NamedByPod reports whether any pod in the cache names a PVC, scheduled or not.
func NamedByPod(ctx context.Context, cache client.Reader, pvc client.ObjectKey) (bool, error) {
	var pods corev1.PodList
	err := cache.List(ctx, &pods, client.InNamespace(pvc.Namespace), client.MatchingFields{pvcIndex: pvc.Name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return false, fmt.Errorf("listing the pods of PVC %s: %w", pvc, err)
	}
	return len(pods.Items) > 0, nil
}
