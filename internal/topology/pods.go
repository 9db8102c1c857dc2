package topology

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch

// EventFailedCreate is the reason of the event by which a Job or a DaemonSet tells that its pod was refused, as by a quota.
const EventFailedCreate = "FailedCreate"

const maxProblem = 400

// PodReady reports whether a pod is ready and is not on its way out.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// PodProblem says why a pod does not run, in Kubernetes' words or its own. It is "" for one that runs, is merely starting,
// or has succeeded.
func PodProblem(pod *corev1.Pod) string { return status.Shorten(podProblem(pod), maxProblem) }

func podProblem(pod *corev1.Pod) string {
	// A kubelet that rejects or evicts a pod says so here.
	if pod.Status.Reason != "" {
		return withMessage(pod.Status.Reason, pod.Status.Message)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return withMessage(condition.Reason, condition.Message)
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch ended, waiting := container.State.Terminated, container.State.Waiting; {
		case ended != nil && ended.ExitCode != 0:
			lines := strings.Split(strings.TrimSpace(ended.Message), "\n")
			return cmp.Or(lines[len(lines)-1], fmt.Sprintf("%s (exit code %d)", ended.Reason, ended.ExitCode))
		case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
			return withMessage(waiting.Reason, waiting.Message)
		}
	}
	return ""
}

func withMessage(reason, message string) string { return strings.TrimSuffix(reason+": "+message, ": ") }

// RefusedPod returns the latest refusal of a pod that one of the given Jobs or DaemonSets has tried to create, or "".
func RefusedPod(ctx context.Context, cache client.Reader, namespace string, owners ...types.UID) (string, error) {
	var events corev1.EventList
	if err := cache.List(ctx, &events, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return "", fmt.Errorf("listing events: %w", err)
	}
	var latest corev1.Event
	for _, event := range events.Items {
		if event.Reason == EventFailedCreate && slices.Contains(owners, event.InvolvedObject.UID) &&
			!event.LastTimestamp.Before(&latest.LastTimestamp) {
			latest = event
		}
	}
	return status.Shorten(latest.Message, maxProblem), nil
}

// StorageNodePodBlocker is the blocker for a worker whose storage-node pod is not ready, or "". The backend
// stops, starts and removes nodes through that pod.
func StorageNodePodBlocker(ctx context.Context, cache client.Reader, namespace, worker string) (string, error) {
	var pods corev1.PodList
	agents := client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp}
	if err := cache.List(ctx, &pods, client.InNamespace(namespace), agents, client.UnsafeDisableDeepCopy); err != nil {
		return "", fmt.Errorf("listing storage-node pods: %w", err)
	}
	if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == worker && PodReady(&pod) }) {
		return "", nil
	}
	problem, err := StorageNodePodProblem(ctx, cache, namespace, worker, pods.Items)
	if problem != "" {
		return fmt.Sprintf("the storage-node pod on %s does not run: %s", worker, problem), nil
	}
	return fmt.Sprintf("the storage-node pod on %s is not Ready; wait for it, or see its log", worker), err
}

// StorageNodePodProblem says why the worker's pod among agents does not run, or why there is none. It is "" if nothing tells.
func StorageNodePodProblem(ctx context.Context, cache client.Reader, namespace, worker string, agents []corev1.Pod) (string, error) {
	if i := slices.IndexFunc(agents, func(pod corev1.Pod) bool { return boundFor(&pod) == worker }); i >= 0 {
		return PodProblem(&agents[i]), nil
	}
	var sets appsv1.DaemonSetList
	if err := cache.List(ctx, &sets, client.InNamespace(namespace), client.HasLabels{manifest.LabelSet}); err != nil {
		return "", fmt.Errorf("listing DaemonSets: %w", err)
	}
	var owners []types.UID
	for _, set := range sets.Items {
		owners = append(owners, set.UID)
	}
	return RefusedPod(ctx, cache, namespace, owners...)
}

// boundFor returns the worker of a DaemonSet's pod, which its affinity names until it has been scheduled.
func boundFor(pod *corev1.Pod) string {
	if affinity := pod.Spec.Affinity; pod.Spec.NodeName == "" && affinity != nil && affinity.NodeAffinity != nil {
		required := ptr.Deref(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{})
		for _, term := range required.NodeSelectorTerms {
			if fields := term.MatchFields; len(fields) == 1 && len(fields[0].Values) == 1 {
				return fields[0].Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}
