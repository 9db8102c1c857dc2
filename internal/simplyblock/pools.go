package simplyblock

import (
	"context"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Pools lists a cluster's pools.
func (c *Client) Pools(ctx context.Context, cluster string) ([]storage.Pool, error) {
	return list[poolReply](ctx, c, route("{}/storage-pools/", cluster))
}

// CreatePool creates a pool. With QoS it needs an online node.
func (c *Client) CreatePool(ctx context.Context, cluster string, pool storage.NewPool) (storage.Pool, error) {
	return one[poolReply](ctx, c, http.MethodPost, route("{}/storage-pools/", cluster), poolRequest{
		ownerFields: ownedBy(pool.Owner, "storagepools"), Name: pool.Owner.Name, DHCHAP: pool.DHCHAP,
		MaxSize: pool.Limits.MaxSize, VolumeMaxSize: pool.Limits.VolumeMaxSize, qosFields: qosFields(pool.Limits.QoS),
	})
}

// UpdatePool sets a pool's size limit, and raises those QoS limits that qos puts higher. The
// backend can do no more: it refuses a QoS limit that does not rise, and would store a volume
// size limit as the pool's.
func (c *Client) UpdatePool(ctx context.Context, cluster string, pool storage.Pool, maxSize int64, qos storage.QoS) error {
	raised := func(from, to int) int {
		if to > from {
			return to
		}
		return 0
	}
	return c.call(ctx, http.MethodPut, route("{}/storage-pools/{}/", cluster, pool.ID), poolUpdate{
		MaxSize: maxSize,
		qosFields: qosFields{
			IOPS: raised(pool.QoS.IOPS, qos.IOPS), ReadWriteMB: raised(pool.QoS.ReadWriteMB, qos.ReadWriteMB),
			ReadMB: raised(pool.QoS.ReadMB, qos.ReadMB), WriteMB: raised(pool.QoS.WriteMB, qos.WriteMB),
		},
	}, nil)
}

// DeletePool deletes a pool without volumes. The backend does not look for snapshots.
func (c *Client) DeletePool(ctx context.Context, cluster, pool string) error {
	return c.call(ctx, http.MethodDelete, route("{}/storage-pools/{}/", cluster, pool), nil, nil)
}

// AllowHost admits a host to a pool that has DH-CHAP.
func (c *Client) AllowHost(ctx context.Context, cluster, pool, hostNQN string) error {
	return c.call(ctx, http.MethodPost, route("{}/storage-pools/{}/host", cluster, pool), poolHost{hostNQN}, nil)
}

// DisallowHost takes a host off a pool's list.
func (c *Client) DisallowHost(ctx context.Context, cluster, pool, hostNQN string) error {
	return c.call(ctx, http.MethodDelete, route("{}/storage-pools/{}/host", cluster, pool), poolHost{hostNQN}, nil)
}

type qosFields struct {
	IOPS        int `json:"max_rw_iops,omitempty"`
	ReadWriteMB int `json:"max_rw_mbytes,omitempty"`
	ReadMB      int `json:"max_r_mbytes,omitempty"`
	WriteMB     int `json:"max_w_mbytes,omitempty"`
}

type poolRequest struct {
	ownerFields
	qosFields
	Name          string `json:"name"`
	MaxSize       int64  `json:"pool_max"`
	VolumeMaxSize int64  `json:"volume_max_size"`
	DHCHAP        bool   `json:"dhchap"`
}

type poolUpdate struct {
	qosFields
	// Leaving it out would lift the limit.
	MaxSize int64 `json:"max_size"`
}

type poolHost struct {
	NQN string `json:"host_nqn"`
}

type poolReply struct {
	qosFields
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	Status        string   `json:"status"`
	MaxSize       int64    `json:"max_size"`
	VolumeMaxSize int64    `json:"volume_max_size"`
	DHCHAP        bool     `json:"dhchap"`
	AllowedHosts  []string `json:"allowed_hosts"`
}

func (r poolReply) plain() storage.Pool {
	return storage.Pool{
		ID: r.ID, Name: r.Name, Status: r.Status, DHCHAP: r.DHCHAP, AllowedHosts: r.AllowedHosts,
		PoolLimits: storage.PoolLimits{MaxSize: r.MaxSize, VolumeMaxSize: r.VolumeMaxSize, QoS: storage.QoS(r.qosFields)},
	}
}
