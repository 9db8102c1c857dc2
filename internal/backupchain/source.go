package backupchain

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// A cluster's nodes use one bucket at a time, for all that they do in S3. While they are turned to another cluster's, a backup or a
// merge would overwrite that cluster's objects. So all such work saves its intent and then checks the StorageCluster on the API
// server, and the controller that turns the nodes saves StorageCluster.status.backupSource and then looks for such intents.

// ForeignSource returns the UUID of the other cluster whose bucket a restore reads, or "".
func ForeignSource(restore *v1alpha1.BackupRestoreStatus) string {
	if restore.SourceClusterUUID == restore.ClusterUUID {
		return ""
	}
	return restore.SourceClusterUUID
}

// AwaitSource returns a wait unless work may use the bucket of the foreign cluster, or with "" the cluster's own.
func AwaitSource(ctx context.Context, reader client.Reader, cluster *v1alpha1.StorageCluster, foreign string) error {
	stored := &v1alpha1.StorageCluster{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(cluster), stored); err != nil {
		return fmt.Errorf("reading the cluster: %w", err)
	}
	const oneAtATime = "; its nodes use one bucket at a time"
	switch source := stored.Status.BackupSource; {
	case source == nil && foreign == "":
		return nil
	case source == nil:
		return status.Progressing("waiting for the cluster to turn to the bucket of cluster %s", foreign)
	case source.ClusterUUID == foreign && source.Phase == v1alpha1.SourceOpen:
		return nil
	case source.Message != "":
		return status.Progressing("the cluster is changing buckets for a restore of another cluster's backups, and waits: %s"+oneAtATime,
			source.Message)
	}
	return status.Progressing("waiting while the cluster restores another cluster's backups" + oneAtATime)
}

// SourceBackend tells which bucket a cluster uses.
type SourceBackend interface {
	UsesOwnBucket(ctx context.Context, cluster string) (bool, error)
}

// ConfirmOwnBucket is AwaitSource for a merge or a deletion. The backend would carry those out in whichever bucket its nodes use,
// so this also asks whether somebody else has turned them.
func ConfirmOwnBucket(ctx context.Context, live client.Reader, backend SourceBackend, cluster *v1alpha1.StorageCluster) error {
	if err := AwaitSource(ctx, live, cluster, ""); err != nil {
		return err
	}
	own, err := backend.UsesOwnBucket(ctx, cluster.Status.UUID)
	if err != nil || own {
		return status.Unreadable(err)
	}
	return status.Blocked("waiting for the backend", "it is switched to another cluster's bucket; run `sbctl backup source-switch local`")
}

// RestoreMayBegin reports whether the backend may still act on a restore's request that it has not refused.
func RestoreMayBegin(timing deps.Timing, restore *v1alpha1.BackupRestoreStatus) bool {
	request := restore.Request
	return request != nil && !request.Refused && MayStillRun(timing, request.SentAt.Time)
}
