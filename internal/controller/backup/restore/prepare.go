package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// prepare checks everything that can be checked before the backend is asked.
func (s *restoreScope) prepare(ctx context.Context) error {
	backup, err := s.findBackup(ctx)
	if err != nil {
		return err
	}
	st := backup.Status
	s.status.ClusterUUID, s.status.BackupID = st.ClusterUUID, st.BackupID
	s.status.SourceLvolID, s.status.SourceClusterUUID = st.LvolID, st.SourceClusterUUID
	s.status.FSType, s.status.VolumeMode = st.FSType, st.VolumeMode
	s.status.Bucket, s.status.Size, s.status.SourcePVC = st.Bucket, st.Size, st.PVC
	if backupchain.ForeignSource(s.status) != "" && st.PVC != nil && st.PVC.Encrypted {
		return status.Failed("spec.backupRef.name: %s", backupchain.EncryptedElsewhere)
	}
	cluster, err := s.cluster(ctx)
	if err != nil {
		return err
	}
	if cluster.Name != s.restore.Spec.ClusterName {
		return status.Failed("spec.clusterName: the backup is in cluster %s, and can be restored only there", cluster.Name)
	}
	state, err := s.Observer.Read(ctx, cluster, observer.Volumes)
	if err != nil {
		return status.Unreadable(err)
	}
	if err := s.choosePoolAndClass(ctx, cluster, state, &st); err != nil {
		return err
	}
	if _, err := targetNode(state, s.restore.Spec.TargetNode, st.NodeID); err != nil {
		return err
	}
	if !s.restore.Spec.Test {
		if err := checkHosts(state, &st, s.status.PoolUUID); err != nil {
			return err
		}
		if err := s.checkPVC(ctx, cluster); err != nil || s.status.Phase.Final() {
			return err
		}
	}
	s.status.StartedAt = backupchain.Now()
	return s.enter(ctx, v1alpha1.RestoreInProgress, "asking for the restore")
}

func (s *restoreScope) findBackup(ctx context.Context) (*v1alpha1.StorageBackup, error) {
	backup, name := &v1alpha1.StorageBackup{}, s.restore.Spec.BackupRef.Name
	switch err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.restore.Namespace, Name: name}, backup); {
	case apierrors.IsNotFound(err):
		return nil, status.Stalled(v1alpha1.ReasonProgressing,
			"spec.backupRef.name: no StorageBackup %.253q in this namespace; a restore must be in its backup's namespace", name)
	case err != nil:
		return nil, fmt.Errorf("reading the backup: %w", err)
	case backup.Status.Phase.Open():
		return nil, status.Progressing("waiting until backup %s is Done", name)
	case !backup.Status.Phase.Restorable():
		return nil, status.Failed("spec.backupRef.name: backup %s is %s: %s", name, backup.Status.Phase, backup.Status.Message)
	}
	return backup, nil
}

func (s *restoreScope) cluster(ctx context.Context) (*v1alpha1.StorageCluster, error) {
	cluster, err := backupchain.ClusterByUUID(ctx, s.Client, s.status.ClusterUUID)
	if cluster == nil && err == nil {
		return nil, status.Stalled(v1alpha1.ReasonProgressing,
			"no StorageCluster has the backup's cluster UUID, %s; create it again to adopt the cluster", s.status.ClusterUUID)
	}
	return cluster, err
}

// checkHosts refuses to take a restricted volume's backup to an open pool. The backend would give the
// new volume the old list of hosts, so that it mounts on no other worker, and nothing would say why.
func checkHosts(state *storage.State, backup *v1alpha1.StorageBackupStatus, target string) error {
	pool, _ := state.Pool(target)
	if len(backup.AllowedHosts) == 0 || pool.DHCHAP || pool.ID == backup.PoolUUID {
		return nil
	}
	return status.Failed("spec.targetPool: the backup is of a volume that only some workers may use, and in pool %s, "+
		"which has no dhchap, the backend would keep that list; make a new BackupRestore into a pool with dhchap: true, "+
		"whose allowedNodes then apply", pool.Name)
}

// targetNode picks the node of the new volume: the one asked for, else the one that made the backup, else the online
// one with the most free slots. It returns "" if none is online.
func targetNode(state *storage.State, asked, original string) (string, error) {
	if asked != "" {
		id, _ := storage.ParseUUID(asked)
		if node, ok := state.Node(id); !ok || node.Status == storage.NodeRemoved {
			return "", status.Failed(
				"spec.targetNode: %.63q is not the UUID of a node of this cluster; see kubectl get storagenodes, or leave it out", asked)
		}
		return id, nil
	}
	online, room := state.NodesWhere(placement.CanReceive), placement.NewRoom(state)
	switch {
	case len(online) == 0:
		return "", nil
	case slices.ContainsFunc(online, func(n storage.Node) bool { return n.ID == original && room.Free(n) > 0 }):
		return original, nil
	}
	return slices.MaxFunc(online, func(a, b storage.Node) int { return cmp.Compare(room.Free(a), room.Free(b)) }).ID, nil
}
