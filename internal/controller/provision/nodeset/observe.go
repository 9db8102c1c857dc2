package nodeset

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// observed is what one reconcile knows about a set.
type observed struct {
	set         *v1alpha1.StorageNodeSet
	nodes       []*v1alpha1.StorageNode
	relocations topology.Relocations
	workers     map[string]*corev1.Node
	cluster     *v1alpha1.StorageCluster
	state       *storage.State
	// readErr says why there is no cluster, or no state.
	readErr error
}

// observe fills in everything but the set, from the caches.
func (o *observed) observe(ctx context.Context, env deps.Env) error {
	inventory, err := topology.ReadNodeInventory(ctx, env.Client, o.set.Namespace)
	if err != nil {
		return err
	}
	o.nodes = inventory.InSet(o.set.Name)
	if o.relocations, err = topology.ReadRelocations(ctx, env.Client, o.set.Namespace, o.nodes); err != nil {
		return err
	}
	if o.workers, err = topology.ReadWorkers(ctx, env.Client); err != nil {
		return err
	}
	o.cluster, o.readErr = topology.ReadCluster(ctx, env.Client, o.set.Namespace, o.set.Spec.ClusterName)
	if o.cluster == nil {
		return nil
	}
	o.state, err = env.Observer.Cached(ctx, o.cluster)
	if err == nil && contradicts(o.set.Status.Nodes, o.state) {
		o.state, err = env.Observer.Current(ctx, o.cluster)
	}
	o.readErr = status.Unreadable(err)
	return nil
}

// refresh replaces the cached cluster state with a new one.
func (o *observed) refresh(ctx context.Context, env deps.Env) {
	if o.cluster == nil {
		return
	}
	var err error
	if o.state, err = env.Observer.Read(ctx, o.cluster, observer.Nodes); err != nil {
		o.readErr = status.Unreadable(err)
	}
}

// storageNodePods returns the pods of the set's DaemonSet.
func storageNodePods(ctx context.Context, cache client.Reader, set *v1alpha1.StorageNodeSet) ([]corev1.Pod, error) {
	var pods corev1.PodList
	labels := client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp, manifest.LabelSet: set.Name}
	if err := cache.List(ctx, &pods, client.InNamespace(set.Namespace), labels); err != nil {
		return nil, fmt.Errorf("listing storage-node pods: %w", err)
	}
	return pods.Items, nil
}
