package backupchain

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// The backend takes no node into a cluster while a backup, a restore or a merge is open there. So a
// node that is otherwise ready waits for OpenWork to end, and new work waits for that node.

// TransferTimeout is when the backend gives up on a backup or a restore.
const TransferTimeout = 4 * time.Hour

// Lister lists all of a cluster's backups.
type Lister interface {
	Backups(ctx context.Context, cluster string) ([]storage.Backup, error)
}

// OpenWork names the backup work that would make an expansion fail now, whoever began it. The state
// must have its volumes. The call is costly, so make it only when nothing else holds the node back.
func OpenWork(ctx context.Context, backend Lister, state *storage.State) ([]string, error) {
	records, err := backend.Backups(ctx, state.Cluster.ID)
	if err != nil {
		return nil, fmt.Errorf("listing the backups: %w", err)
	}
	return WorkIn(records, state), nil
}

// WorkIn is OpenWork for backups that have been listed.
func WorkIn(records []storage.Backup, state *storage.State) (work []string) {
	for _, record := range records {
		switch {
		// An older one has lost its task, and will never end.
		case record.Open() && state.ReadAt.Sub(record.CreatedAt) < TransferTimeout:
			work = append(work, "a backup of volume "+record.VolumeName)
		case record.Status == storage.BackupMerging:
			work = append(work, "a merge of the backups of volume "+record.VolumeName)
		}
	}
	for _, volume := range state.Volumes {
		switch {
		case volume.Restoring:
			work = append(work, "a restore into volume "+volume.Name)
		case volume.BackupPolicy == MergePolicy(volume.ID):
			work = append(work, "the merging of the backups of volume "+volume.Name)
		}
	}
	return work
}

// Joining names the StorageNode that is joining the cluster, or that waits only for backup work to
// end. It returns "" for one that something else holds back, or that has stalled.
func Joining(ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster) (string, error) {
	roster, err := topology.ReadNodeInventory(ctx, cache, cluster.Namespace)
	if err != nil {
		return "", err
	}
	for _, node := range roster.InCluster(cluster.Name) {
		if joining(node) {
			return node.Name, nil
		}
	}
	return "", nil
}

func joining(node *v1alpha1.StorageNode) bool {
	if meta.IsStatusConditionTrue(node.Status.Conditions, v1alpha1.ConditionStalled) {
		return false
	}
	reason := status.Ready(node).Reason
	return reason == v1alpha1.ReasonAwaitingBackups || reason == v1alpha1.ReasonAdding
}

// YieldToExpansion returns a wait while a node is joining. Work that was asked for longer ago than
// the stall time goes ahead, so that an expansion that hangs cannot stop backups or restores.
func YieldToExpansion(
	ctx context.Context, env deps.Env, cluster *v1alpha1.StorageCluster, work client.Object,
) error {
	if time.Since(work.GetCreationTimestamp().Time) >= env.Timing.Stall {
		return nil
	}
	node, err := Joining(ctx, env.Client, cluster)
	if node == "" {
		return err
	}
	return status.Progressing("waiting up to %s for StorageNode %s to join the cluster, "+
		"which the backend refuses while a backup or a restore runs", env.Timing.Stall, node)
}
