package simplyblock

import (
	"context"
	"net/http"
	"slices"

	"github.com/ballast-storage/ballast/internal/storage"
)

// ImportBackups adds records of completed backups, whose data lies in the bucket of their SourceClusterID. The backend refuses
// them all if it knows one. It cannot mark one as encrypted.
func (c *Client) ImportBackups(ctx context.Context, cluster string, backups []storage.Backup) error {
	var request importRequest
	for _, b := range backups {
		record := importedBackup{
			ID: b.ID, Previous: b.PreviousID, Number: b.Number, Source: b.SourceClusterID, VolumeID: b.VolumeID, VolumeName: b.VolumeName,
			SnapshotName: b.SnapshotName, Size: b.Size, CreatedAt: b.CreatedAt.Unix(), AllowedHosts: []allowedHost{},
		}
		for _, nqn := range b.AllowedHosts {
			record.AllowedHosts = append(record.AllowedHosts, allowedHost{nqn})
		}
		request.Backups = append(request.Backups, record)
	}
	return c.call(ctx, http.MethodPost, clusterRoute("{}/backups/import", cluster), request, nil)
}

// SwitchBackupSource points the nodes that are online at the bucket of the source cluster, for all that they do in S3. A node that
// restarts returns to its own cluster's bucket.
func (c *Client) SwitchBackupSource(ctx context.Context, cluster, source string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/backups/source-switch", cluster), switchRequest{Source: source}, nil)
}

// UsesOwnBucket reports whether the cluster is not switched to another's bucket.
func (c *Client) UsesOwnBucket(ctx context.Context, cluster string) (bool, error) {
	var sources []sourceReply
	err := c.call(ctx, http.MethodGet, clusterRoute("{}/backups/sources", cluster), nil, &sources)
	return slices.Contains(sources, sourceReply{Local: true, Active: true}), err
}

type importRequest struct {
	Backups []importedBackup `json:"metadata"`
}

type importedBackup struct {
	ID           string `json:"backup_id"`
	Previous     string `json:"prev_backup_id"`
	Number       int64  `json:"s3_id"`
	Source       string `json:"cluster_id"`
	VolumeID     string `json:"lvol_id"`
	VolumeName   string `json:"lvol_name"`
	SnapshotName string `json:"snapshot_name"`
	Size         int64  `json:"size"`
	CreatedAt    int64  `json:"created_at"`
	// The backend stores these as they come, and could never again list its backups if one were a plain string.
	AllowedHosts []allowedHost `json:"allowed_hosts"`
}

type switchRequest struct {
	Source string `json:"source_cluster_id"`
}

type sourceReply struct {
	Local  bool `json:"is_local"`
	Active bool `json:"active"`
}
