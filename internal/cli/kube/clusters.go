package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

// View is the StorageClusters that a command sees. There is at least one.
type View struct {
	Clusters []v1alpha1.StorageCluster
	// Limit says why there may be others, or is empty.
	Limit string
}

// View holds the StorageClusters in the namespace of -n, or else in all.
func (c *Client) View(ctx context.Context) (View, error) { return c.viewOf(ctx, c.Namespace) }

// Clusters returns those of the View.
func (c *Client) Clusters(ctx context.Context) ([]v1alpha1.StorageCluster, error) {
	view, err := c.View(ctx)
	return view.Clusters, err
}

// AllClusters is Clusters for commands whose -n is the namespace of a PVC.
func (c *Client) AllClusters(ctx context.Context) ([]v1alpha1.StorageCluster, error) {
	view, err := c.viewOf(ctx, "")
	return view.Clusters, err
}

func (c *Client) viewOf(ctx context.Context, namespace string) (View, error) {
	var list v1alpha1.StorageClusterList
	var limit string
	err := c.List(ctx, &list, client.InNamespace(namespace))
	switch {
	case namespace != "":
		limit = "-n limits the view to namespace " + namespace
	case apierrors.IsForbidden(err):
		namespace = strings.Join(c.fallbacks(), " or ")
		list.Items, err = c.clustersInFallbacks(ctx)
		limit = "you may not list StorageClusters in all namespaces, which limits the view to " + prose.List(Namespaces(list.Items))
	}
	switch {
	case isNotServed(err):
		return View{}, ErrNotInstalled
	case err != nil:
		return View{}, fmt.Errorf("listing StorageClusters: %w", err)
	case len(list.Items) == 0 && namespace != "":
		return View{}, fmt.Errorf("no StorageCluster in namespace %s; name another with -n, or leave -n out to search all", namespace)
	case len(list.Items) == 0:
		return View{}, fmt.Errorf("no StorageCluster in any namespace of %s; create one, or check --context", c.Config.Host)
	case c.Cluster == "":
		return View{list.Items, limit}, nil
	}
	var names []string
	for _, cluster := range list.Items {
		names = append(names, cluster.Name)
	}
	if !slices.Contains(names, c.Cluster) {
		return View{}, Unknown("StorageCluster", c.Cluster, names)
	}
	named := slices.DeleteFunc(list.Items, func(cluster v1alpha1.StorageCluster) bool { return cluster.Name != c.Cluster })
	if len(named) < len(names) {
		limit = "--storage-cluster limits the view to " + c.Cluster
	}
	return View{named, limit}, nil
}

// clustersInFallbacks minds a refusal only if it finds nothing.
func (c *Client) clustersInFallbacks(ctx context.Context) (clusters []v1alpha1.StorageCluster, err error) {
	for _, namespace := range c.fallbacks() {
		var list v1alpha1.StorageClusterList
		if err = c.List(ctx, &list, client.InNamespace(namespace)); err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		clusters = append(clusters, list.Items...)
	}
	if len(clusters) == 0 {
		return nil, err
	}
	return clusters, nil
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
		roster, err := topology.ReadNodeInventory(ctx, c, cluster.Namespace)
		if err != nil {
			return nil, err
		}
		objects, onWorker := roster.InCluster(cluster.Name), map[string]int{}
		for _, object := range objects {
			if !topology.Retired(object) {
				onWorker[object.Spec.WorkerNode]++
			}
		}
		for _, object := range objects {
			worker := object.Spec.WorkerNode
			nodes = append(nodes, Node{object, cluster, topology.NodeLabel(worker, cmp.Or(object.Status.UUID, "new"), onWorker[worker])})
		}
	}
	slices.SortStableFunc(nodes, func(a, b Node) int { return prose.CompareNames(a.Label, b.Label) })
	return nodes, nil
}

// Work is the operations and volume migrations of a namespace, finished or not.
type Work struct {
	Operations []kinds.Operation
	Migrations []v1alpha1.VolumeMigration
}

// Work lists the work of a namespace. After an error it holds what could be read.
func (c *Client) Work(ctx context.Context, namespace string) (Work, error) {
	var migrations v1alpha1.VolumeMigrationList
	byKind := make([][]kinds.Operation, len(kinds.All))
	var lists errgroup.Group
	for i, kind := range kinds.All {
		lists.Go(func() (err error) {
			byKind[i], err = kind.Operations(ctx, c, client.InNamespace(namespace))
			return err
		})
	}
	lists.Go(func() error {
		if err := c.List(ctx, &migrations, client.InNamespace(namespace)); err != nil {
			return fmt.Errorf("listing volume migrations: %w", err)
		}
		return nil
	})
	err := lists.Wait()
	return Work{slices.Concat(byKind...), migrations.Items}, err
}

// Objects returns all of the work.
func (w Work) Objects() []client.Object {
	var objects []client.Object
	for _, op := range w.Operations {
		objects = append(objects, op)
	}
	for i := range w.Migrations {
		objects = append(objects, &w.Migrations[i])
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
