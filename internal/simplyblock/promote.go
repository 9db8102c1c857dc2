package simplyblock

import (
	"context"
	"net/http"
)

// PromoteNode takes a node's new devices into service, and has its missing ones rebuilt.
// It blocks for some seconds, and is safe to repeat.
func (c *Client) PromoteNode(ctx context.Context, cluster, node string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/storage-nodes/{}/promote", cluster, node), nil, nil)
}
