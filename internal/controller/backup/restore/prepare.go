package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/prose"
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
	if err := s.choosePool(state, cmp.Or(st.PoolUUID, st.PoolName)); err != nil {
		return err
	}
	if _, err := targetNode(state, s.restore.Spec.TargetNode, st.NodeID); err != nil {
		return err
	}
	if !s.restore.Spec.Test {
		if err := checkHosts(state, &st, s.status.PoolUUID); err != nil {
			return err
		}
		if err := s.checkPVC(ctx, cluster, st.Size); err != nil || s.status.Phase.Final() {
			return err
		}
	}
	if err := backupchain.YieldToExpansion(ctx, s.Env, cluster, s.restore); err != nil {
		return err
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
	case backup.Status.Phase != v1alpha1.BackupDone:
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

func (s *restoreScope) choosePool(state *storage.State, original string) error {
	ref := cmp.Or(s.restore.Spec.TargetPool, original)
	if id, ok := storage.ParseUUID(ref); ok {
		ref = id
	}
	pool, ok := state.Pool(ref)
	if !ok {
		names := make([]string, len(state.Pools))
		for i, pool := range state.Pools {
			names[i] = pool.Name
		}
		if s.restore.Spec.TargetPool == "" {
			return status.Failed("spec.targetPool is needed, since the backup's pool is gone or not known; choose from: %s", prose.List(names))
		}
		return status.Failed("spec.targetPool: the cluster has no pool %.63q; choose from: %s", ref, prose.List(names))
	}
	s.status.PoolUUID, s.status.PoolName = pool.ID, pool.Name
	return nil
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

// checkPVC checks the PVC template against the backup, and tries it out with a dry run.
func (s *restoreScope) checkPVC(ctx context.Context, cluster *v1alpha1.StorageCluster, size int64) error {
	if request := s.restore.Spec.PVCTemplate.Spec.Resources.Requests.Storage(); request.Value() < size {
		return status.Failed(
			"spec.pvcTemplate.spec.resources.requests.storage is %s, but the backup needs %s; make a new BackupRestore that requests at least that",
			request, resource.NewQuantity(size, resource.BinarySI))
	}
	class, err := s.class(ctx, cluster)
	if err != nil {
		return err
	}
	if s.status.FSType == "" && s.status.VolumeMode == "" {
		s.status.FSType = class.Parameters["csi.storage.k8s.io/fstype"]
	}
	status.MarkIneffective(s.restore, ineffective(s.restore.Spec.PVCTemplate.Spec, class.Name))

	pvc, existing := manifest.RestoredPVC(s.restore, class.Name), &corev1.PersistentVolumeClaim{}
	if s.status.VolumeMode == string(corev1.PersistentVolumeBlock) && *pvc.Spec.VolumeMode != corev1.PersistentVolumeBlock {
		return status.Failed("spec.pvcTemplate.spec.volumeMode: the backup is of a Block volume, which a mount could format; use Block")
	}
	switch err := s.Client.Create(ctx, pvc.DeepCopy(), client.DryRunAll); {
	case apierrors.IsAlreadyExists(err):
		// Git recreates a pruned restore, long after it was carried out.
		if s.Live.Get(ctx, client.ObjectKeyFromObject(pvc), existing) == nil && operation.FromGit(s.restore) &&
			existing.Annotations[v1alpha1.AnnotationRestoredFrom] == s.status.BackupID {
			s.status.PVCName, s.status.PVCNamespace, s.status.PVName = pvc.Name, pvc.Namespace, existing.Spec.VolumeName
			s.finish(v1alpha1.RestoreDone, "PVC "+pvc.Name+" was restored from this backup before, and is left as it is")
			return nil
		}
		return nameTaken(pvc.Name)
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err):
		return status.Failed("spec.pvcTemplate: %s", err)
	case err != nil:
		return fmt.Errorf("trying out the PVC: %w", err)
	}
	s.status.PVCName, s.status.PVCNamespace = pvc.Name, pvc.Namespace
	return nil
}

func nameTaken(name string) error {
	return status.Failed(
		"spec.pvcTemplate.metadata.name: PVC %s exists, and a restore never touches one; make a new BackupRestore with another name", name)
}

// class returns the pool's StorageClass, or what it would be if the pool has none.
func (s *restoreScope) class(ctx context.Context, cluster *v1alpha1.StorageCluster) (*storagev1.StorageClass, error) {
	pool := &v1alpha1.StoragePool{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: s.status.PoolName}}
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(pool), pool); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the pool: %w", err)
	}
	pool.Spec.ClusterName = cluster.Name
	return manifest.StorageClass(pool, cluster.Status.UUID), nil
}

// ineffective lists the fields of the PVC template that a restore ignores.
func ineffective(spec corev1.PersistentVolumeClaimSpec, class string) (notes []string) {
	note := func(set bool, field, why string) {
		if set {
			notes = append(notes, "spec.pvcTemplate.spec."+field+": "+why)
		}
	}
	const ownPV = "the PVC is bound to the restored volume"
	note(ptr.Deref(spec.StorageClassName, class) != class, "storageClassName",
		"the pool's class, "+class+", is used; choose a pool with spec.targetPool")
	note(spec.VolumeName != "", "volumeName", ownPV)
	note(spec.Selector != nil, "selector", ownPV)
	note(spec.DataSource != nil || spec.DataSourceRef != nil, "dataSource", ownPV)
	note(spec.VolumeAttributesClassName != nil, "volumeAttributesClassName", "a restored volume has none")
	return notes
}
