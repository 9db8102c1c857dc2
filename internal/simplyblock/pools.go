package simplyblock

import (
	"context"
	"errors"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Pools lists a cluster's pools.
func (c *Client) Pools(ctx context.Context, cluster string) ([]storage.Pool, error) {
	return list[poolReply](ctx, c, clusterRoute("{}/storage-pools/", cluster))
}

// CreatePool creates a pool. With QoS it needs an online node.
func (c *Client) CreatePool(ctx context.Context, cluster string, pool NewPool) (storage.Pool, error) {
	return one[poolReply](ctx, c, http.MethodPost, clusterRoute("{}/storage-pools/", cluster), poolRequest{
		ownerFields: ownedBy(pool.Owner, "storagepools"), Name: pool.Owner.Name, DHCHAP: pool.DHCHAP,
		MaxSize: pool.Limits.MaxSize, VolumeMaxSize: pool.Limits.VolumeMaxSize, qosFields: qosFields(pool.Limits.QoS),
	})
}

// UpdatePool sets a pool's size limit, and raises those QoS limits that qos puts higher. The
// backend refuses a QoS limit that does not rise, and tells the nodes that hold the pool's volumes
// to lift each one that is left out.
//
// The backend also lifts the limit on a volume's size, unless it is sent a value for that, which
// it then stores as the pool's size limit. So pool.VolumeMaxSize, if set, is kept by sending
// maxSize under both names, and that needs a maxSize.
func (c *Client) UpdatePool(ctx context.Context, cluster string, pool storage.Pool, maxSize int64, qos storage.QoS) error {
	var maxSizeAgain int64
	if pool.VolumeMaxSize > 0 {
		if maxSize == 0 {
			return errors.New("an update without a size limit would lift the pool's limit on each volume")
		}
		maxSizeAgain = maxSize
	}
	raised := func(from, to int) int {
		if to > from {
			return to
		}
		return 0
	}
	return c.call(ctx, http.MethodPut, clusterRoute("{}/storage-pools/{}/", cluster, pool.ID), poolUpdate{
		MaxSize: maxSize, VolumeMaxSize: maxSizeAgain,
		qosFields: qosFields{
			IOPS: raised(pool.QoS.IOPS, qos.IOPS), ReadWriteMB: raised(pool.QoS.ReadWriteMB, qos.ReadWriteMB),
			ReadMB: raised(pool.QoS.ReadMB, qos.ReadMB), WriteMB: raised(pool.QoS.WriteMB, qos.WriteMB),
		},
	}, nil)
}

// DeletePool deletes a pool without volumes. The backend does not look for snapshots.
func (c *Client) DeletePool(ctx context.Context, cluster, pool string) error {
	return c.call(ctx, http.MethodDelete, clusterRoute("{}/storage-pools/{}/", cluster, pool), nil, nil)
}

// AllowHost admits a host to a pool that has DH-CHAP.
func (c *Client) AllowHost(ctx context.Context, cluster, pool, hostNQN string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/storage-pools/{}/host", cluster, pool), poolHost{hostNQN}, nil)
}

// DisallowHost takes a host off a pool's list.
func (c *Client) DisallowHost(ctx context.Context, cluster, pool, hostNQN string) error {
	return c.call(ctx, http.MethodDelete, clusterRoute("{}/storage-pools/{}/host", cluster, pool), poolHost{hostNQN}, nil)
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
	MaxSize       int64 `json:"max_size"`
	VolumeMaxSize int64 `json:"volume_max_size,omitempty"`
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
