package migration

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// resolve finds the volume and the cluster that the spec means.
func (s *migrationScope) resolve(ctx context.Context) error {
	st := &s.m.Status
	if cause := s.stopRequested(); cause != "" && !s.begun() {
		return s.finish(v1alpha1.MigrationAborted, cause)
	}
	var ok bool
	s.target, ok = storage.ParseUUID(s.m.Spec.TargetNodeUUID)
	if !ok {
		return status.Failed("spec.targetNodeUUID: %.64q is not a UUID; take one from `kubectl get storagenodes`", s.m.Spec.TargetNodeUUID)
	}
	if st.VolumeUUID == "" {
		handle, err := s.volumeHandle(ctx)
		if err != nil {
			return err
		}
		st.ClusterUUID, st.VolumeUUID = handle.ClusterID, handle.VolumeID
	}

	cluster, uuidPending, err := findCluster(ctx, s.Client, s.m.Namespace, st.ClusterUUID)
	if cluster == nil && err == nil {
		cluster, uuidPending, err = findCluster(ctx, s.Live, s.m.Namespace, st.ClusterUUID)
	}
	s.cluster = cluster
	switch {
	case cluster != nil || err != nil:
		return err
	case s.begun():
		s.cluster = operation.PlaceholderCluster(s.m.Namespace, st.ClusterUUID)
		return nil
	case uuidPending:
		return status.Blocked("waiting for the cluster", "a StorageCluster of this namespace has no UUID yet; its Ready condition says why")
	}
	return status.Failed("spec.pvName: PV %s belongs to cluster %s, which has no StorageCluster in namespace %s; "+
		"create the VolumeMigration in its StorageCluster's namespace", s.m.Spec.PVName, st.ClusterUUID, s.m.Namespace)
}

// begun reports whether the backend may hold something of this migration.
func (s *migrationScope) begun() bool {
	return s.m.Status.Prepare != nil || s.m.Status.MigrationUUID != ""
}

func (s *migrationScope) volumeHandle(ctx context.Context) (storage.Handle, error) {
	var pv corev1.PersistentVolume
	key := client.ObjectKey{Name: s.m.Spec.PVName}
	err := s.Client.Get(ctx, key, &pv)
	if apierrors.IsNotFound(err) && len(validation.IsDNS1123Subdomain(key.Name)) == 0 {
		err = s.Live.Get(ctx, key, &pv)
	}
	switch {
	case apierrors.IsNotFound(err):
		return storage.Handle{}, status.Failed(
			"spec.pvName: no PersistentVolume %.253q; take the name from the VOLUME column of `kubectl get pvc`", key.Name)
	case err != nil:
		return storage.Handle{}, fmt.Errorf("reading the PV: %w", err)
	}
	handle, err := volumes.HandleOf(&pv)
	if err != nil {
		return handle, status.Failed("spec.pvName: %v; only simplyblock's volumes can be migrated", err)
	}
	return handle, nil
}
