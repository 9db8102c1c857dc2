package operation

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// AwaitExpansion waits while a request to add a worker has yet to make its node. A rebalance that begins before the worker has joined
// waits for the expansion, which in turn waits for the rebalance.
//
// Call it before a stop or a realignment, once the ledger shows that. An add is recorded before it reads the ledger, so at least one
// of the two sees the other. A suspension calls it too, but is not in the ledger, so one that is sent in the same moment can slip by.
func AwaitExpansion(ctx context.Context, live client.Reader, timing deps.Timing, cluster *v1alpha1.StorageCluster) error {
	var nodes v1alpha1.StorageNodeList
	if err := live.List(ctx, &nodes, client.InNamespace(cluster.Namespace)); err != nil {
		return fmt.Errorf("listing StorageNodes: %w", err)
	}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		if !joining(node, timing) {
			continue
		}
		// The sets are not listed. The grant has just done that, and the API server puts a second consistent list off by up to 0.1 s.
		var set v1alpha1.StorageNodeSet
		key := client.ObjectKey{Namespace: cluster.Namespace, Name: node.Spec.StorageNodeSetRef}
		if err := live.Get(ctx, key, &set); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading StorageNodeSet %s: %w", key.Name, err)
		}
		if set.Spec.ClusterName == cluster.Name {
			return status.Progressing("waiting until worker %s has been added; see StorageNode %s", node.Spec.WorkerNode, node.Name).Retried()
		}
	}
	return nil
}

// joining reports whether an expansion has been asked for and has yet to make the node. A request that the backend has not confirmed
// counts only until it is due again, since its repeat waits for the caller of AwaitExpansion.
func joining(node *v1alpha1.StorageNode, timing deps.Timing) bool {
	add := node.Status.Add
	return add != nil && add.Expansion && topology.Adding(node) &&
		(add.Task != "" || time.Since(add.RequestedAt.Time) < timing.Call+timing.Retry)
}
