package topology

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// PoolHosts maps the UUIDs of a namespace's pools with QoS to the storage nodes that they are known to be tied to.
func PoolHosts(ctx context.Context, cache client.Reader, namespace string) (map[string]string, error) {
	var pools v1alpha1.StoragePoolList
	if err := cache.List(ctx, &pools, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing pools: %w", err)
	}
	hosts := map[string]string{}
	for _, pool := range pools.Items {
		if qos := pool.Status.QoS; qos != nil {
			hosts[pool.Status.UUID] = qos.Host
		}
	}
	return hosts, nil
}
