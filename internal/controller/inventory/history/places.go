package history

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// places finds the clusters, nodes and PVCs that work concerns, in the cache. What is gone is left out.
type places struct {
	deps.Env

	// err is the failure to list the clusters and nodes, which happens once in a reconcile.
	err      error
	listed   bool
	clusters []v1alpha1.StorageCluster
	nodes    []placedNode
}

type placedNode struct {
	v1alpha1.HistoryNode

	namespace, cluster, worker string
}

func (p *places) list(ctx context.Context) {
	if p.listed {
		return
	}
	var list v1alpha1.StorageClusterList
	p.listed, p.err = true, p.Client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	p.clusters = list.Items
	for i := range p.clusters {
		cluster := &p.clusters[i]
		inventory, err := topology.ReadNodeInventory(ctx, p.Client, cluster.Namespace)
		p.err = cmp.Or(p.err, err)
		for _, node := range inventory.InCluster(cluster.Name) {
			named := v1alpha1.HistoryNode{Name: node.Name, UUID: node.Status.UUID}
			p.nodes = append(p.nodes, placedNode{named, cluster.Namespace, cluster.Name, node.Spec.WorkerNode})
		}
	}
}

// cluster looks in each namespace in turn, and returns nil if none has the cluster.
func (p *places) cluster(ctx context.Context, name string, namespaces ...string) *v1alpha1.StorageCluster {
	p.list(ctx)
	for _, namespace := range namespaces {
		for i := range p.clusters {
			if cluster := &p.clusters[i]; cluster.Namespace == namespace && cluster.Name == name {
				return cluster
			}
		}
	}
	return nil
}

// hasCluster reports whether a cluster in the namespace has reached the backend. Merely creating a StorageCluster does not achieve that.
func (p *places) hasCluster(ctx context.Context, namespace string) bool {
	p.list(ctx)
	return slices.ContainsFunc(p.clusters, func(c v1alpha1.StorageCluster) bool { return c.Namespace == namespace && c.Status.UUID != "" })
}

func (p *places) node(ctx context.Context, match func(placedNode) bool) (placedNode, bool) {
	p.list(ctx)
	if i := slices.IndexFunc(p.nodes, match); i >= 0 {
		return p.nodes[i], true
	}
	return placedNode{}, false
}

func (p *places) nodesOn(ctx context.Context, cluster *v1alpha1.StorageCluster, worker string) (nodes []v1alpha1.HistoryNode) {
	p.list(ctx)
	for _, n := range p.nodes {
		if n.namespace == cluster.Namespace && n.cluster == cluster.Name && n.worker == worker {
			nodes = append(nodes, n.HistoryNode)
		}
	}
	return nodes
}

func (p *places) pvcOf(ctx context.Context, pvName string) string {
	var pv corev1.PersistentVolume
	if p.Client.Get(ctx, client.ObjectKey{Name: pvName}, &pv) != nil || pv.Spec.ClaimRef == nil {
		return ""
	}
	return pv.Spec.ClaimRef.Namespace + "/" + pv.Spec.ClaimRef.Name
}

// pvcsSharing returns the PVCs of a subsystem's volumes, which move together.
func (p *places) pvcsSharing(ctx context.Context, cluster *v1alpha1.StorageCluster, nqn string) (names []string) {
	state := p.Observer.LastGood(cluster)
	if state == nil {
		return nil
	}
	keys, _ := volumes.PVCsOf(ctx, p.Client, state.Subsystem(nqn)) // The next sighting tries again.
	for _, key := range keys {
		names = append(names, key.String())
	}
	return names
}

// pvcBehind returns the PVC that a backup was made of.
func (p *places) pvcBehind(ctx context.Context, namespace, backupName string) string {
	var backup v1alpha1.StorageBackup
	if p.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: backupName}, &backup) != nil || backup.Spec.PVCRef == nil {
		return ""
	}
	return cmp.Or(backup.Spec.PVCRef.Namespace, namespace) + "/" + backup.Spec.PVCRef.Name
}
