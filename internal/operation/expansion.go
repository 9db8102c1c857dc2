package operation

import (
	"context"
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
// of the two sees the other.
func AwaitExpansion(ctx context.Context, live client.Reader, timing deps.Timing, cluster *v1alpha1.StorageCluster) error {
	inventory, err := topology.ReadNodeInventory(ctx, live, cluster.Namespace)
	if err != nil {
		return err
	}
	for _, node := range inventory.InCluster(cluster.Name) {
		add := node.Status.Add
		if add == nil || !add.Expansion || !topology.Adding(node) {
			continue
		}
		// A request that the backend has not confirmed counts only until it is due again, since its repeat waits for the caller.
		if add.Task != "" || time.Since(add.RequestedAt.Time) < timing.Call+timing.Retry {
			return status.Progressing("waiting until worker %s has been added; see StorageNode %s", node.Spec.WorkerNode, node.Name).Retried()
		}
	}
	return nil
}
