package simplyblock

import (
	"context"
	"net/http"
)

// CreatePlainPool creates a pool that has no limits and belongs to no StoragePool.
func (c *Client) CreatePlainPool(ctx context.Context, cluster, name string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/storage-pools/", cluster), plainPoolRequest{Name: name}, nil)
}

// CreateVolume creates a volume on an online node, in a subsystem that no other volume can join.
// An empty fabric means TCP, whatever the cluster offers.
func (c *Client) CreateVolume(ctx context.Context, cluster, pool, node, name, fabric string, size int64) error {
	request := volumeRequest{Name: name, Size: size, Node: node, Fabric: fabric, MaxNamespaces: 1}
	return c.call(ctx, http.MethodPost, clusterRoute("{}/storage-pools/{}/volumes/", cluster, pool), request, nil)
}

type plainPoolRequest struct {
	Name string `json:"name"`
}

type volumeRequest struct {
	Name          string `json:"name"`
	Size          int64  `json:"size"`
	Node          string `json:"host_id"`
	Fabric        string `json:"fabric,omitempty"`
	MaxNamespaces int    `json:"max_namespace_per_subsys"`
}
