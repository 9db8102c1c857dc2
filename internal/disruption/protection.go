package disruption

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// Protection is a namespace's guarded pods and PDBs.
type Protection struct {
	PDBs []policyv1.PodDisruptionBudget

	// pods are the cache's own, by worker.
	pods  map[string][]*corev1.Pod
	nodes []v1alpha1.StorageNode
}

// ReadProtection reads them from the cache.
func ReadProtection(ctx context.Context, cache client.Reader, namespace string) (Protection, error) {
	var pdbs policyv1.PodDisruptionBudgetList
	var pods corev1.PodList
	var nodes v1alpha1.StorageNodeList
	in := client.InNamespace(namespace)
	if err := errors.Join(
		cache.List(ctx, &pdbs, in),
		cache.List(ctx, &pods, in, client.UnsafeDisableDeepCopy),
		cache.List(ctx, &nodes, in, client.UnsafeDisableDeepCopy),
	); err != nil {
		return Protection{}, fmt.Errorf("listing guarded pods and their PDBs: %w", err)
	}
	protection := Protection{PDBs: pdbs.Items, pods: map[string][]*corev1.Pod{}, nodes: nodes.Items}
	slices.SortFunc(protection.PDBs, func(a, b policyv1.PodDisruptionBudget) int { return strings.Compare(a.Name, b.Name) })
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

// Conflicts names other people's PDBs on a worker's guarded pods. Kubernetes refuses to evict
// a pod that two PDBs select.
func (p Protection) Conflicts(worker string) []string {
	var conflicts []string
	for _, pdb := range p.PDBs {
		if pdb.Labels[manifest.LabelWorker] != "" {
			continue
		}
		if i := slices.IndexFunc(p.pods[worker], func(pod *corev1.Pod) bool { return Selects(pdb, pod) }); i >= 0 {
			conflicts = append(
				conflicts,
				fmt.Sprintf("PodDisruptionBudget %s also selects pod %s on %s and can make its eviction fail for good; "+
					"narrow its selector or delete it", pdb.Name, p.pods[worker][i].Name, worker),
			)
		}
	}
	return conflicts
}

// Gaps names the pods of a worker that no PDB can hold.
func (p Protection) Gaps(worker string) []string {
	var gaps []string
	for _, pod := range p.pods[worker] {
		switch problem := topology.PodProblem(pod); {
		case pod.DeletionTimestamp != nil:
		case pod.Labels[manifest.LabelRole] == manifest.GateRole:
			if problem != "" && pod.Status.Phase != corev1.PodRunning {
				gaps = append(
					gaps,
					fmt.Sprintf("pod %s does not run (%s), so a drain that skips ownerless pods may pass %s", pod.Name, problem, worker),
				)
			}
		case pod.Status.Phase == corev1.PodPending:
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

// Selects reports whether a PDB covers a pod.
func Selects(pdb policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// Orphaned reports whether a PDB is a worker's, and its StorageCluster has been deleted.
func Orphaned(ctx context.Context, cache client.Reader, pdb *policyv1.PodDisruptionBudget) (bool, error) {
	name := pdb.Annotations[manifest.AnnotationPDBCluster]
	if name == "" || pdb.Labels[manifest.LabelWorker] == "" {
		return false, nil
	}
	err := cache.Get(ctx, client.ObjectKey{Namespace: pdb.Namespace, Name: name}, &v1alpha1.StorageCluster{}, client.UnsafeDisableDeepCopy)
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

// OrphanBlocker says why an orphaned PDB holds its worker.
func OrphanBlocker(pdb *policyv1.PodDisruptionBudget) string {
	return fmt.Sprintf("StorageCluster %s has been deleted, but its storage still runs; apply it again, or annotate the Node with %s",
		pdb.Annotations[manifest.AnnotationPDBCluster], v1alpha1.AnnotationOverrideUntil)
}

// ClosingMark is the value of AnnotationClosedAfter that tells of this drain.
func ClosingMark(drain *v1alpha1.WorkerDrain) string {
	return drain.StartedAt.UTC().Format(time.RFC3339)
}
