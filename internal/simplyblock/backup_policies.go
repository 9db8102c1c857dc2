package simplyblock

import (
	"context"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// BackupPolicies lists the policies that the backend runs. No call tells what they are attached to.
func (c *Client) BackupPolicies(ctx context.Context, cluster string) ([]storage.BackupPolicy, error) {
	return list[policyReply](ctx, c, clusterRoute("{}/backups/backup-policies/", cluster))
}

// CreateMergePolicy returns the UUID of a policy that makes no backups, and merges a volume's oldest while it has more than so many.
func (c *Client) CreateMergePolicy(ctx context.Context, cluster, name string, versions int) (string, error) {
	request := policyRequest{Name: name, Versions: versions}
	return c.create(ctx, clusterRoute("{}/backups/backup-policies/", cluster), request, "X-Policy-Id")
}

// AttachBackupPolicy puts a volume under a policy. A repeat does nothing.
func (c *Client) AttachBackupPolicy(ctx context.Context, cluster, policy, volume string) error {
	path := clusterRoute("{}/backups/backup-policies/{}/attach", cluster, policy)
	return c.call(ctx, http.MethodPost, path, attachRequest{Kind: "lvol", Target: volume}, nil)
}

// DeleteBackupPolicy deletes a policy with its attachments.
func (c *Client) DeleteBackupPolicy(ctx context.Context, cluster, policy string) error {
	return c.call(ctx, http.MethodDelete, clusterRoute("{}/backups/backup-policies/{}", cluster, policy), nil, nil)
}

type policyRequest struct {
	Name     string `json:"name"`
	Versions int    `json:"versions"`
}

type attachRequest struct {
	Kind   string `json:"target_type"`
	Target string `json:"target_id"`
}

type policyReply struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Schedule string `json:"backup_schedule"`
}

func (r policyReply) plain() storage.BackupPolicy { return storage.BackupPolicy(r) }
