package disruption

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// Protection is a namespace's guarded pods and disruption budgets.
type Protection struct {
	Budgets []policyv1.PodDisruptionBudget

	// pods are the cache's own, by worker.
	pods  map[string][]*corev1.Pod
	nodes []v1alpha1.StorageNode
}

// ReadProtection reads them from the cache.
func ReadProtection(ctx context.Context, cache client.Reader, namespace string) (Protection, error) {
	var budgets policyv1.PodDisruptionBudgetList
	var pods corev1.PodList
	var nodes v1alpha1.StorageNodeList
	in := client.InNamespace(namespace)
	if err := errors.Join(
		cache.List(ctx, &budgets, in),
		cache.List(ctx, &pods, in, client.UnsafeDisableDeepCopy),
		cache.List(ctx, &nodes, in, client.UnsafeDisableDeepCopy),
	); err != nil {
		return Protection{}, fmt.Errorf("listing guarded pods and their budgets: %w", err)
	}
	protection := Protection{Budgets: budgets.Items, pods: map[string][]*corev1.Pod{}, nodes: nodes.Items}
	slices.SortFunc(protection.Budgets, func(a, b policyv1.PodDisruptionBudget) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	for i := range pods.Items {
		if pod := &pods.Items[i]; manifest.Guarded(pod) {
			protection.pods[WorkerOf(pod)] = append(protection.pods[WorkerOf(pod)], pod)
		}
	}
	return protection, nil
}

// WorkerOf returns the worker that a pod runs on, or is bound for.
func WorkerOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Spec.NodeName, pod.Spec.NodeSelector[corev1.LabelHostname])
}

// On returns a worker's guarded pods.
func (p Protection) On(worker string) []*corev1.Pod { return p.pods[worker] }

// Conflicts names other people's budgets on a worker's guarded pods. Kubernetes refuses to evict
// a pod that two budgets select.
func (p Protection) Conflicts(worker string) []string {
	var conflicts []string
	for _, budget := range p.Budgets {
		if budget.Labels[manifest.LabelWorker] != "" {
			continue
		}
		if i := slices.IndexFunc(p.pods[worker], func(pod *corev1.Pod) bool { return Selects(budget, pod) }); i >= 0 {
			conflicts = append(
				conflicts,
				fmt.Sprintf(
					"PodDisruptionBudget %s also selects pod %s on %s and can make its eviction fail for good; narrow its selector or delete it",
					budget.Name,
					p.pods[worker][i].Name,
					worker,
				),
			)
		}
	}
	return conflicts
}

// Gaps names the pods of a worker that no budget can hold.
func (p Protection) Gaps(worker string) []string {
	var gaps []string
	for _, pod := range p.pods[worker] {
		if pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil {
			gaps = append(gaps, fmt.Sprintf("pod %s on %s is Pending, so no budget holds it, only Ballast's webhook", pod.Name, worker))
		}
	}
	return gaps
}

// PortsShared reports whether a node elsewhere in the namespace has one of the worker's RPC
// ports, as can happen with several clusters.
func (p Protection) PortsShared(worker topology.Worker) bool {
	return slices.ContainsFunc(p.nodes, func(node v1alpha1.StorageNode) bool {
		ports := node.Status.Ports
		return !slices.Contains(worker.Nodes, node.Status.UUID) && !topology.Retired(&node) &&
			ports != nil && ports.RPC != nil && slices.Contains(worker.RPCPorts, int(*ports.RPC))
	})
}

// Selects reports whether a disruption budget covers a pod.
func Selects(budget policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}
