package restore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// choosePoolAndClass settles where the volume goes. The pool is spec.targetPool, or else that of the class which the template
// names, or else the backup's. The class is the template's if it is of that pool, or else the backup's in its own pool, or else
// the pool's. So the PVC's class always stands for its pool, and quotas and policies on classes hold for restores too.
func (s *restoreScope) choosePoolAndClass(
	ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State, backup *v1alpha1.StorageBackupStatus,
) error {
	named, err := s.storedClass(ctx, ptr.Deref(s.restore.Spec.PVCTemplate.Spec.StorageClassName, ""))
	if err != nil {
		return err
	}
	namedPool, _ := findPool(state, named.Parameters["pool_name"])
	own, found := findPool(state, backup.PoolUUID)
	if !found {
		own, _ = findPool(state, backup.PoolName)
	}
	pool, found := findPool(state, cmp.Or(s.restore.Spec.TargetPool, namedPool.ID, own.ID))
	if !found {
		return s.unknownPool(cluster, state)
	}
	s.status.PoolUUID, s.status.PoolName, s.status.StorageClassName = pool.ID, pool.Name, ""

	switch source := s.status.SourcePVC; {
	case namedPool.ID == pool.ID:
		s.status.StorageClassName = named.Name
	case pool.ID == own.ID && source != nil:
		s.status.StorageClassName = source.StorageClassName
	}
	class, err := s.class(ctx, cluster)
	if err != nil {
		return err
	}
	s.status.StorageClassName = class.Name
	if pool.ID == own.ID || s.byAdministrator(cluster) {
		return nil
	}
	if s.restore.Spec.Test {
		return status.Failed("spec.targetPool: outside namespace %s, a test restores only into the backup's own pool", cluster.Namespace)
	}
	if stored, err := s.storedClass(ctx, class.Name); err != nil || stored.Name != "" {
		return err
	}
	return status.Failed(
		"spec.targetPool: no StorageClass offers pool %s; choose a pool by its class, in spec.pvcTemplate.spec.storageClassName",
		pool.Name,
	)
}

// byAdministrator reports whether the restore is in the cluster's namespace, where only its administrators create any.
func (s *restoreScope) byAdministrator(cluster *v1alpha1.StorageCluster) bool {
	return s.restore.Namespace == cluster.Namespace
}

func findPool(state *storage.State, ref string) (storage.Pool, bool) {
	if id, ok := storage.ParseUUID(ref); ok {
		ref = id
	}
	return state.Pool(ref)
}

func (s *restoreScope) unknownPool(cluster *v1alpha1.StorageCluster, state *storage.State) error {
	remedy := "choose a pool by its class, in spec.pvcTemplate.spec.storageClassName"
	if s.byAdministrator(cluster) {
		names := make([]string, len(state.Pools))
		for i, pool := range state.Pools {
			names[i] = pool.Name
		}
		remedy = "choose from: " + prose.List(names)
	}
	if s.restore.Spec.TargetPool == "" {
		return status.Failed("spec.targetPool is needed, since the backup's pool is gone or not known; %s", remedy)
	}
	return status.Failed("spec.targetPool: the cluster has no pool %.63q; %s", s.restore.Spec.TargetPool, remedy)
}

// storedClass returns the StorageClass of that name if it provisions in the restore's cluster, and else a blank one.
func (s *restoreScope) storedClass(ctx context.Context, name string) (*storagev1.StorageClass, error) {
	class := &storagev1.StorageClass{}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: name}, class); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the StorageClass: %w", err)
	}
	if class.Provisioner != v1alpha1.CSIDriver || !strings.EqualFold(class.Parameters["cluster_id"], s.status.ClusterUUID) {
		return &storagev1.StorageClass{}, nil
	}
	return class, nil
}

// likeSource reports whether the new volume is set up as the old one was. It is, unless the template asks for another class.
func (s *restoreScope) likeSource() bool {
	source, named := s.status.SourcePVC, ptr.Deref(s.restore.Spec.PVCTemplate.Spec.StorageClassName, "")
	return source != nil && (named != s.status.StorageClassName || named == source.StorageClassName)
}

// class describes the new volume as a StorageClass would, which need not exist: that of its pool, overlaid with the chosen class,
// and then with what the backup remembers.
func (s *restoreScope) class(ctx context.Context, cluster *v1alpha1.StorageCluster) (*storagev1.StorageClass, error) {
	pool := &v1alpha1.StoragePool{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: s.status.PoolName}}
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(pool), pool); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the pool: %w", err)
	}
	pool.Spec.ClusterName = cluster.Name
	class := manifest.StorageClass(pool, cluster.Status.UUID)
	class.Name = cmp.Or(s.status.StorageClassName, class.Name)
	stored, err := s.storedClass(ctx, class.Name)
	if err != nil {
		return nil, err
	}
	if stored.Name != "" {
		maps.Copy(class.Parameters, manifest.VolumeParameters(stored.Parameters))
		class.Parameters[manifest.ParameterFSType] = stored.Parameters[manifest.ParameterFSType]
		class.ReclaimPolicy, class.MountOptions = cmp.Or(stored.ReclaimPolicy, class.ReclaimPolicy), stored.MountOptions
	}
	if source := s.status.SourcePVC; s.likeSource() {
		maps.Copy(class.Parameters, source.Parameters)
		class.ReclaimPolicy, class.MountOptions = new(cmp.Or(source.ReclaimPolicy, *class.ReclaimPolicy)), source.MountOptions
	}
	return class, nil
}

// checkEncryption refuses a class that promises encryption for a backup without it. The backend restores a volume as it was.
func (s *restoreScope) checkEncryption(ctx context.Context) error {
	source := s.status.SourcePVC
	stored, err := s.storedClass(ctx, s.status.StorageClassName)
	if err == nil && source != nil && !source.Encrypted && stored.Name != source.StorageClassName && manifest.Encrypts(stored.Parameters) {
		return status.Failed("StorageClass %s encrypts, but the backup is not encrypted, and the backend restores it as it was; "+
			"restore it into a class without encryption, and copy the data", stored.Name)
	}
	return err
}

// limits returns the QoS limits that the new volume gets.
func (s *restoreScope) limits(class *storagev1.StorageClass) storage.QoS {
	if s.likeSource() {
		return storage.QoS(s.status.SourcePVC.QoS)
	}
	return manifest.LimitsOf(class.Parameters)
}
