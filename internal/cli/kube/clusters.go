package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fleet"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Clusters returns the StorageClusters in the namespace of -n, or else in all. There is at least one.
func (c *Client) Clusters(ctx context.Context) ([]v1alpha1.StorageCluster, error) {
	return c.clustersIn(ctx, c.Namespace)
}

// AllClusters is Clusters for commands whose -n is the namespace of a PVC.
func (c *Client) AllClusters(ctx context.Context) ([]v1alpha1.StorageCluster, error) {
	return c.clustersIn(ctx, "")
}

func (c *Client) clustersIn(ctx context.Context, namespace string) ([]v1alpha1.StorageCluster, error) {
	var list v1alpha1.StorageClusterList
	err := c.List(ctx, &list, client.InNamespace(namespace))
	if apierrors.IsForbidden(err) && namespace == "" {
		for _, namespace = range c.fallbacks() {
			if err = c.List(ctx, &list, client.InNamespace(namespace)); len(list.Items) > 0 {
				break
			}
		}
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, ErrNotInstalled
	case err != nil:
		return nil, fmt.Errorf("listing StorageClusters: %w", err)
	case len(list.Items) == 0 && namespace != "":
		return nil, fmt.Errorf("no StorageCluster in namespace %s; name another with -n, or leave -n out to search all", namespace)
	case len(list.Items) == 0:
		return nil, fmt.Errorf("no StorageCluster in any namespace of %s; create one, or check --context", c.Config.Host)
	case c.Cluster == "":
		return list.Items, nil
	}
	var names []string
	for _, cluster := range list.Items {
		names = append(names, cluster.Name)
	}
	if !slices.Contains(names, c.Cluster) {
		return nil, Unknown("StorageCluster", c.Cluster, names)
	}
	return slices.DeleteFunc(list.Items, func(cluster v1alpha1.StorageCluster) bool { return cluster.Name != c.Cluster }), nil
}

// Node is a StorageNode with its cluster.
type Node struct {
	*v1alpha1.StorageNode
	Cluster *v1alpha1.StorageCluster
	// Label is the name that the operator's answers use.
	Label string
}

// Nodes returns the clusters' StorageNodes, by label.
func (c *Client) Nodes(ctx context.Context, clusters []v1alpha1.StorageCluster) ([]Node, error) {
	var nodes []Node
	for i := range clusters {
		cluster := &clusters[i]
		roster, err := fleet.ReadRoster(ctx, c, cluster.Namespace)
		if err != nil {
			return nil, err
		}
		objects, onWorker := roster.InCluster(cluster.Name), map[string]int{}
		for _, object := range objects {
			if !fleet.Retired(object) {
				onWorker[object.Spec.WorkerNode]++
			}
		}
		for _, object := range objects {
			worker := object.Spec.WorkerNode
			nodes = append(nodes, Node{object, cluster, fleet.NodeLabel(worker, cmp.Or(object.Status.UUID, "new"), onWorker[worker])})
		}
	}
	slices.SortStableFunc(nodes, func(a, b Node) int { return storage.CompareNames(a.Label, b.Label) })
	return nodes, nil
}

// Work is the operations and moves of a namespace, finished or not.
type Work struct {
	NodeOps    []v1alpha1.StorageNodeOps
	ClusterOps []v1alpha1.StorageClusterOps
	Moves      []v1alpha1.VolumeMigration
}

// Work lists a namespace's. After an error it holds what could be read.
func (c *Client) Work(ctx context.Context, namespace string) (Work, error) {
	var nodeOps v1alpha1.StorageNodeOpsList
	var clusterOps v1alpha1.StorageClusterOpsList
	var moves v1alpha1.VolumeMigrationList
	var lists errgroup.Group
	for _, list := range []client.ObjectList{&nodeOps, &clusterOps, &moves} {
		lists.Go(func() error { return c.List(ctx, list, client.InNamespace(namespace)) })
	}
	err := lists.Wait()
	if err != nil {
		err = fmt.Errorf("listing operations: %w", err)
	}
	return Work{nodeOps.Items, clusterOps.Items, moves.Items}, err
}

// Objects returns all of the work.
func (w Work) Objects() []client.Object {
	var objects []client.Object
	for i := range w.NodeOps {
		objects = append(objects, &w.NodeOps[i])
	}
	for i := range w.ClusterOps {
		objects = append(objects, &w.ClusterOps[i])
	}
	for i := range w.Moves {
		objects = append(objects, &w.Moves[i])
	}
	return objects
}

// Namespaces returns those of the clusters, each once.
func Namespaces(clusters []v1alpha1.StorageCluster) []string {
	var namespaces []string
	for _, cluster := range clusters {
		namespaces = append(namespaces, cluster.Namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}
