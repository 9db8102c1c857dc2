package simplyblock

import (
	"context"
	"net/http"
	"strings"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Volumes lists the volumes of one pool. No call lists them across pools.
func (c *Client) Volumes(ctx context.Context, cluster, pool string) ([]storage.Volume, error) {
	return list[volumeReply](ctx, c, clusterRoute("{}/storage-pools/{}/volumes/", cluster, pool))
}

// Paths lists a volume's paths, those through offline nodes included. After a node's removal the
// list goes on naming that node, and lacks the standby that took its place.
func (c *Client) Paths(ctx context.Context, cluster string, volume storage.Volume) ([]storage.Path, error) {
	path := clusterRoute("{}/storage-pools/{}/volumes/{}/connect", cluster, volume.PoolID, volume.ID)
	if host := volume.AnyAllowedHost(); host != "" {
		path = path.withQuery("host_nqn", host)
	}
	return list[pathReply](ctx, c, path)
}

// DeleteVolume destroys a volume. It stays listed as deleting for a while.
func (c *Client) DeleteVolume(ctx context.Context, cluster, pool, volume string) error {
	return c.call(ctx, http.MethodDelete, clusterRoute("{}/storage-pools/{}/volumes/{}/", cluster, pool, volume), nil, nil)
}

// Volume reads one volume.
func (c *Client) Volume(ctx context.Context, cluster, pool, volume string) (storage.Volume, error) {
	return one[volumeReply](ctx, c, http.MethodGet, clusterRoute("{}/storage-pools/{}/volumes/{}/", cluster, pool, volume), nil)
}

// GrowVolume sends only the size, since a name or any QoS field would reset the other limits.
func (c *Client) GrowVolume(ctx context.Context, cluster, pool, volume string, size int64) error {
	path := clusterRoute("{}/storage-pools/{}/volumes/{}/", cluster, pool, volume)
	return c.call(ctx, http.MethodPut, path, growRequest{Size: size}, nil)
}

type growRequest struct {
	Size int64 `json:"size"`
}

// reference is an absolute URL that stands for the object named by its last segment.
type reference string

func (r reference) id() string {
	path := strings.TrimRight(string(r), "/")
	return path[strings.LastIndex(path, "/")+1:]
}

type volumeReply struct {
	qosFields
	ID            string      `json:"id"`
	Name          string      `json:"name"`
	PoolID        string      `json:"pool_uuid"`
	PoolName      string      `json:"pool_name"`
	NodeID        string      `json:"storage_node_id"`
	Nodes         []reference `json:"nodes"`
	NQN           string      `json:"nqn"`
	Fabric        string      `json:"fabric"`
	MaxNamespaces int         `json:"max_namespace_per_subsys"`
	Size          int64       `json:"size"`
	Claim         string      `json:"pvc_name"`
	Data          int         `json:"ndcs"`
	Parity        int         `json:"npcs"`
	HA            bool        `json:"high_availability"`
	Status        string      `json:"status"`
	Migrating     bool        `json:"migrating"`
	ClonedFrom    reference   `json:"cloned_from"`
	AllowedHosts  []string    `json:"allowed_hosts"`
	Policy        string      `json:"policy"`
	NamespaceID   int         `json:"ns_id"`
}

func (r volumeReply) plain() storage.Volume {
	volume := storage.Volume{
		ID: r.ID, Name: r.Name, PoolID: r.PoolID, PoolName: r.PoolName, NodeID: r.NodeID,
		NQN: r.NQN, Fabric: r.Fabric, Shared: r.MaxNamespaces > 1, Size: r.Size, Data: r.Data, Parity: r.Parity, PVC: r.Claim, HA: r.HA,
		Ready: r.Status == "online", Deleting: r.Status == "in_deletion", Migrating: r.Migrating,
		ClonedFrom: r.ClonedFrom.id(), AllowedHosts: r.AllowedHosts, QoS: storage.QoS(r.qosFields),
		Restoring: r.Status == "restoring", RestoreFailed: r.Status == "restore_failed",
		BackupPolicy: r.Policy, NamespaceID: r.NamespaceID,
	}
	// The second entry goes stale after a removal, so the secondary is read from the node.
	if len(r.Nodes) > 1 {
		volume.ListedSecondaryID = r.Nodes[1].id()
	}
	if len(r.Nodes) > 2 {
		volume.TertiaryID = r.Nodes[2].id()
	}
	return volume
}
