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
func (p *pass) resolve(ctx context.Context) error {
	st := &p.m.Status
	if cause := p.stopRequested(); cause != "" && !p.begun() {
		return p.finish(v1alpha1.MigrationAborted, cause)
	}
	var ok bool
	p.target, ok = storage.ParseUUID(p.m.Spec.TargetNodeUUID)
	if !ok {
		return status.Failed("spec.targetNodeUUID: %.64q is not a UUID; take one from `kubectl get storagenodes`", p.m.Spec.TargetNodeUUID)
	}
	if st.VolumeUUID == "" {
		handle, err := p.volumeHandle(ctx)
		if err != nil {
			return err
		}
		st.ClusterUUID, st.VolumeUUID = handle.ClusterID, handle.VolumeID
	}

	cluster, maybe, err := findCluster(ctx, p.Client, p.m.Namespace, st.ClusterUUID)
	if cluster == nil && err == nil {
		cluster, maybe, err = findCluster(ctx, p.Live, p.m.Namespace, st.ClusterUUID)
	}
	p.cluster = cluster
	switch {
	case cluster != nil || err != nil:
		return err
	case p.begun():
		p.cluster = operation.StandIn(p.m.Namespace, st.ClusterUUID)
		return nil
	case maybe:
		return status.Blocked(
			"waiting for the cluster",
			"a StorageCluster of this namespace has no UUID yet; its Ready condition says why",
		)
	}
	return status.Failed(
		"spec.pvName: PV %s belongs to cluster %s, which no StorageCluster in namespace %s stands for; create the VolumeMigration in its StorageCluster's namespace",
		p.m.Spec.PVName,
		st.ClusterUUID,
		p.m.Namespace,
	)
}

// begun reports whether the backend may hold something of this migration.
func (p *pass) begun() bool {
	return p.m.Status.Prepare != nil || p.m.Status.MigrationUUID != ""
}

func (p *pass) volumeHandle(ctx context.Context) (storage.Handle, error) {
	var pv corev1.PersistentVolume
	key := client.ObjectKey{Name: p.m.Spec.PVName}
	err := p.Client.Get(ctx, key, &pv)
	if apierrors.IsNotFound(err) && len(validation.IsDNS1123Subdomain(key.Name)) == 0 {
		err = p.Live.Get(ctx, key, &pv)
	}
	switch {
	case apierrors.IsNotFound(err):
		return storage.Handle{}, status.Failed(
			"spec.pvName: no PersistentVolume %.253q; take the name from the VOLUME column of `kubectl get pvc`",
			key.Name,
		)
	case err != nil:
		return storage.Handle{}, fmt.Errorf("reading the PV: %w", err)
	}
	handle, err := volumes.HandleOf(&pv)
	if err != nil {
		return handle, status.Failed("spec.pvName: %v; only simplyblock's volumes can be migrated", err)
	}
	return handle, nil
}
