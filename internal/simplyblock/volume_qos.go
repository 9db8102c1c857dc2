package simplyblock

import (
	"context"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// SetVolumeQoS gives a volume's limits to the nodes that serve it now. A migration keeps them in the
// record, but does not tell its target. Each limit that qos leaves at zero is lifted.
func (c *Client) SetVolumeQoS(ctx context.Context, cluster, pool, volume string, qos storage.QoS) error {
	path := clusterRoute("{}/storage-pools/{}/volumes/{}/", cluster, pool, volume)
	return c.call(ctx, http.MethodPut, path, qosFields(qos), nil)
}
