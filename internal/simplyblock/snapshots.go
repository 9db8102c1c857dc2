package simplyblock

import (
	"context"
	"net/http"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Snapshots lists the snapshots of one pool.
func (c *Client) Snapshots(ctx context.Context, cluster, pool string) ([]storage.Snapshot, error) {
	snapshots, err := list[snapshotReply](ctx, c, clusterRoute("{}/storage-pools/{}/snapshots/", cluster, pool))
	for i := range snapshots {
		snapshots[i].PoolID = pool
	}
	return snapshots, err
}

// SnapshotsOf lists the snapshots of one volume.
func (c *Client) SnapshotsOf(ctx context.Context, cluster, pool, volume string) ([]storage.Snapshot, error) {
	return list[snapshotReply](ctx, c, clusterRoute("{}/storage-pools/{}/volumes/{}/snapshots", cluster, pool, volume))
}

// CreateSnapshot returns the new snapshot's UUID. Its name must be free in the whole cluster.
func (c *Client) CreateSnapshot(ctx context.Context, cluster, pool, volume, name string) (string, error) {
	path := clusterRoute("{}/storage-pools/{}/volumes/{}/snapshots", cluster, pool, volume)
	return c.create(ctx, path, snapshotRequest{Name: name}, "Location")
}

// DeleteSnapshot destroys a snapshot. One that has clones stays listed until they are gone.
func (c *Client) DeleteSnapshot(ctx context.Context, cluster, pool, snapshot string) error {
	return c.call(ctx, http.MethodDelete, clusterRoute("{}/storage-pools/{}/snapshots/{}/", cluster, pool, snapshot), nil, nil)
}

// snapshotRequest never asks for a backup, since the backend would swallow its refusal.
type snapshotRequest struct {
	Name   string `json:"name"`
	Backup bool   `json:"backup"`
}

type snapshotReply struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Volume    reference `json:"lvol"`
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
}

func (r snapshotReply) plain() storage.Snapshot {
	return storage.Snapshot{
		ID: r.ID, Name: r.Name, VolumeID: r.Volume.id(), CreatedAt: r.CreatedAt, Deleting: r.Status == "in_deletion",
	}
}
