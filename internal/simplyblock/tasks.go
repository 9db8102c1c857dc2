package simplyblock

import (
	"context"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Tasks lists a cluster's tasks, oldest first. One task of a kind that the backend cannot show
// turns the whole list into a bare 500 for 30 days, so no operation may depend on it.
func (c *Client) Tasks(ctx context.Context, cluster string) ([]storage.Task, error) {
	return list[taskReply](ctx, c, clusterRoute("{}/tasks/", cluster))
}

// Task reads one task. An unknown UUID gets a bare 500.
func (c *Client) Task(ctx context.Context, cluster, id string) (storage.Task, error) {
	return one[taskReply](ctx, c, http.MethodGet, clusterRoute("{}/tasks/{}/", cluster, id), nil)
}

type taskReply struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Kind     string `json:"function_name"`
	Canceled bool   `json:"canceled"`
	Result   string `json:"function_result"`
	Retries  int    `json:"retry"`
	Params   struct {
		VolumeID string `json:"lvol_id"`
	} `json:"function_params"`
}

func (r taskReply) plain() storage.Task {
	return storage.Task{
		ID: r.ID, Kind: r.Kind, Status: r.Status, Canceled: r.Canceled, Done: r.Status == "done",
		Result: r.Result, Retries: r.Retries, VolumeID: r.Params.VolumeID,
	}
}
