package simplyblock

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// CreateBackup returns the UUID of a snapshot's new backup. The backend also backs up every older
// snapshot of the volume that has none.
func (c *Client) CreateBackup(ctx context.Context, cluster, snapshot string) (string, error) {
	return c.create(ctx, clusterRoute("{}/backups/", cluster), snapshotBackupRequest{Snapshot: snapshot}, "X-Backup-Id")
}

// IsPreparing reports whether CreateBackup was refused because an earlier request still works on the snapshot.
func IsPreparing(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(answer.Detail, "already preparing")
}

// Backup reads one backup.
func (c *Client) Backup(ctx context.Context, cluster, id string) (storage.Backup, error) {
	return one[backupReply](ctx, c, http.MethodGet, clusterRoute("{}/backups/{}/", cluster, id), nil)
}

// Backups lists all of a cluster's backups, newest first, with every one that was ever merged.
func (c *Client) Backups(ctx context.Context, cluster string) ([]storage.Backup, error) {
	return list[backupReply](ctx, c, clusterRoute("{}/backups/", cluster))
}

// BackupsOf lists the backups of a volume that still exists, newest first.
func (c *Client) BackupsOf(ctx context.Context, cluster, pool, volume string) ([]storage.Backup, error) {
	return list[backupReply](ctx, c, clusterRoute("{}/storage-pools/{}/volumes/{}/backups", cluster, pool, volume))
}

// DeleteBackupsOf destroys all of a volume's backups. No call deletes one alone.
func (c *Client) DeleteBackupsOf(ctx context.Context, cluster, pool, volume string) error {
	path := clusterRoute("{}/storage-pools/{}/volumes/{}/backups", cluster, pool, volume)
	return c.call(ctx, http.MethodDelete, path, nil, nil)
}

// RestoreBackup returns the UUID of the volume that the backend begins to fill.
func (c *Client) RestoreBackup(ctx context.Context, cluster string, restore Restore) (string, error) {
	var reply struct {
		Volume string `json:"lvol_id"`
	}
	err := c.call(ctx, http.MethodPost, clusterRoute("{}/backups/restore", cluster), restoreRequest(restore), &reply)
	return reply.Volume, err
}

type snapshotBackupRequest struct {
	Snapshot string `json:"snapshot_id"`
}

type restoreRequest struct {
	BackupID   string `json:"backup_id"`
	VolumeName string `json:"lvol_name"`
	PoolID     string `json:"pool"`
	NodeID     string `json:"target_node_id,omitempty"`
}

type backupReply struct {
	ID           string        `json:"id"`
	Previous     string        `json:"prev_backup_id"`
	Number       int64         `json:"s3_id"`
	Status       string        `json:"status"`
	VolumeID     string        `json:"lvol_id"`
	VolumeName   string        `json:"lvol_name"`
	SnapshotID   string        `json:"snapshot_id"`
	SnapshotName string        `json:"snapshot_name"`
	NodeID       string        `json:"node_id"`
	Source       string        `json:"source_cluster_id"`
	Size         int64         `json:"size"`
	AllowedHosts []allowedHost `json:"allowed_hosts"`
	CreatedAt    int64         `json:"created_at"`
	CompletedAt  int64         `json:"completed_at"`
}

// allowedHost keeps only the NQN: the entry can also hold the host's DH-CHAP keys.
type allowedHost struct {
	NQN string `json:"nqn"`
}

func (h *allowedHost) UnmarshalJSON(data []byte) error {
	type entry allowedHost
	if json.Unmarshal(data, &h.NQN) == nil {
		return nil
	}
	return json.Unmarshal(data, (*entry)(h))
}

func (r backupReply) plain() storage.Backup {
	backup := storage.Backup{
		ID: r.ID, PreviousID: r.Previous, Number: r.Number, Status: storage.BackupStatus(r.Status),
		VolumeID: r.VolumeID, VolumeName: r.VolumeName, SnapshotID: r.SnapshotID, SnapshotName: r.SnapshotName,
		NodeID: r.NodeID, SourceClusterID: r.Source, Size: r.Size, CreatedAt: time.Unix(r.CreatedAt, 0),
	}
	if r.CompletedAt > 0 {
		backup.CompletedAt = time.Unix(r.CompletedAt, 0)
	}
	for _, host := range r.AllowedHosts {
		backup.AllowedHosts = append(backup.AllowedHosts, host.NQN)
	}
	return backup
}
