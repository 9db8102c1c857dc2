package simplyblock

import (
	"context"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Tasks lists a cluster's tasks, oldest first. One task of a kind that the backend cannot show
// turns the whole list into a bare 500 for 30 days, so no operation may depend on it.
func (c *Client) Tasks(ctx context.Context, cluster string) ([]storage.Task, error) {
	return list[taskReply](ctx, c, route("{}/tasks/", cluster))
}

// RealignCluster queues the work that fits the data to where the volumes are now. A repeat adds
// nothing while that work is open.
func (c *Client) RealignCluster(ctx context.Context, cluster string) error {
	return c.call(ctx, http.MethodPost, route("{}/rebalance", cluster), nil, nil)
}
