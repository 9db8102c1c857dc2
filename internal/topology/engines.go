package topology

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
)

// The containers of an SPDK pod.
const (
	spdkContainer  = "spdk-container"
	proxyContainer = "spdk-proxy-container"
)

// WantedEngine returns the images that a node's settings name. Those left out are the backend's choice.
func WantedEngine(set *v1alpha1.StorageNodeSet, node *v1alpha1.StorageNode) v1alpha1.Engine {
	if set == nil {
		return v1alpha1.Engine{}
	}
	settings := Settings(set, node.Spec.WorkerNode, node.Spec.Overrides)
	return v1alpha1.Engine{SPDKImage: settings.SPDKImage, SPDKProxyImage: settings.SPDKProxyImage}
}

// Outdated reports whether a node was last seen with other images than its settings name.
func Outdated(set *v1alpha1.StorageNodeSet, node *v1alpha1.StorageNode) bool {
	known := node.Status.Engine != v1alpha1.Engine{}
	return known && !Retired(node) && !node.Status.Engine.Satisfies(WantedEngine(set, node))
}

// Engines holds what a namespace's running SPDK pods run. The backend does not tell.
type Engines map[engineKey]v1alpha1.Engine

type engineKey struct{ worker, app string }

// ReadEngines lists the SPDK pods.
func ReadEngines(ctx context.Context, reader client.Reader, namespace string) (Engines, error) {
	var pods corev1.PodList
	spdk := client.MatchingLabels{manifest.LabelRole: manifest.SPDKRole}
	if err := reader.List(ctx, &pods, client.InNamespace(namespace), spdk, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing SPDK pods: %w", err)
	}
	engines := Engines{}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
			engines[engineKey{pod.Spec.NodeName, pod.Labels[manifest.LabelApp]}] = v1alpha1.Engine{
				SPDKImage: imageOf(pod, spdkContainer), SPDKProxyImage: imageOf(pod, proxyContainer),
			}
		}
	}
	return engines, nil
}

func imageOf(pod *corev1.Pod, container string) string {
	if i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == container }); i >= 0 {
		return pod.Spec.Containers[i].Image
	}
	return ""
}

// Of returns what a node runs, which is empty if it has no running pod.
func (e Engines) Of(node *v1alpha1.StorageNode) v1alpha1.Engine {
	ports := node.Status.Ports
	if ports == nil || ports.RPC == nil {
		return v1alpha1.Engine{}
	}
	return e[engineKey{node.Spec.WorkerNode, manifest.SPDKApp(int(*ports.RPC))}]
}

// EngineChanges returns what an upgrade of the cluster would do. A node that is down is among them, since the backend may have stored an
// image for it that never ran.
func EngineChanges(ctx context.Context, reader client.Reader, cluster *v1alpha1.StorageCluster) ([]v1alpha1.EngineChange, error) {
	inventory, err := ReadNodeInventory(ctx, reader, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	engines, err := ReadEngines(ctx, reader, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	var changes []v1alpha1.EngineChange
	for _, node := range inventory.InCluster(cluster.Name) {
		set := inventory.Sets[node.Spec.StorageNodeSetRef]
		wanted, running := WantedEngine(set, node), engines.Of(node)
		if node.Status.UUID == "" || Retired(node) || running.Satisfies(wanted) {
			continue
		}
		if err := cmp.Or(ValidateSet(set), ValidateOverrides(node.Spec.Overrides)); err != nil {
			return nil, status.Failed("StorageNodeSet %s: %v", set.Name, err)
		}
		changes = append(changes, v1alpha1.EngineChange{Node: node.Status.UUID, From: cmp.Or(running, node.Status.Engine), To: wanted})
	}
	return changes, nil
}
