package csi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// AnnotationPlacementHint names the storage node on which to create a claim's volume, without pinning it.
	AnnotationPlacementHint = "simplyblock.io/placement-hint"
	// AnnotationSelectedWorker is how the scheduler says where a claim's first consumer will run.
	AnnotationSelectedWorker = "volume.kubernetes.io/selected-node"

	annotationProvisioner   = "volume.kubernetes.io/storage-provisioner"
	annotationProvisionedBy = "pv.kubernetes.io/provisioned-by"
)

type provisioner struct{ *Driver }

// Reconcile provisions a claim once Kubernetes hands it over, which under WaitForFirstConsumer is
// after the scheduler has chosen a worker.
func (p provisioner) Reconcile(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (reconcile.Result, error) {
	if pvc.Annotations[annotationProvisioner] != DriverName || pvc.Spec.VolumeName != "" || pvc.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	// The real provisioner leaves a claim to its populator if it does not know the kind of its source.
	if ref := pvc.Spec.DataSourceRef; ref != nil && ref.Kind != "PersistentVolumeClaim" && ref.Kind != "VolumeSnapshot" {
		return reconcile.Result{}, nil
	}
	err := p.provision(ctx, order{claim: pvc})
	if err != nil {
		p.events.Eventf(pvc, nil, corev1.EventTypeWarning, "ProvisioningFailed", "Provision", "%v", err)
	}
	return reconcile.Result{}, err
}

func (p provisioner) provision(ctx context.Context, o order) error {
	if p.uncached.Get(ctx, client.ObjectKey{Name: o.name()}, &corev1.PersistentVolume{}) == nil {
		return p.dropHint(ctx, o.claim)
	}
	if err := p.complete(ctx, &o); err != nil {
		return err
	}
	api, poolID, err := p.poolAPI(ctx, o.class.Parameters["cluster_id"], o.class.Parameters["pool_name"])
	if err != nil {
		return err
	}
	volumeID, err := createVolume(ctx, api, o)
	if err != nil {
		return fmt.Errorf("create the volume: %w", err)
	}
	connections, err := connect(ctx, api, volumeID, HostNQN(o.worker.UID))
	if err != nil {
		return err
	}
	pv, err := o.persistentVolume(poolID, volumeID, connections)
	if err != nil {
		return err
	}
	if err := p.client.Create(ctx, pv); err != nil {
		return fmt.Errorf("create the PV: %w", err)
	}
	return p.dropHint(ctx, o.claim)
}

// complete adds the claim's class and worker to the order.
func (p provisioner) complete(ctx context.Context, o *order) error {
	o.class, o.worker = &storagev1.StorageClass{}, &corev1.Node{}
	className := cmp.Or(o.claim.Spec.StorageClassName, new(""))
	if err := p.uncached.Get(ctx, client.ObjectKey{Name: *className}, o.class); err != nil {
		return fmt.Errorf("read the StorageClass: %w", err)
	}
	if name := o.claim.Annotations[AnnotationSelectedWorker]; name != "" {
		if err := p.client.Get(ctx, client.ObjectKey{Name: name}, o.worker); err != nil {
			return fmt.Errorf("read the selected worker: %w", err)
		}
	}
	return nil
}

func createVolume(ctx context.Context, pool REST, o order) (string, error) {
	request, err := o.request()
	if err != nil {
		return "", err
	}
	location, err := pool.Call(ctx, http.MethodPost, "/volumes/", request, nil)
	if refusedWith(err, http.StatusConflict) {
		return findByName(ctx, pool, "/volumes/", o.name())
	}
	return path.Base(location), err
}

func (p provisioner) dropHint(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	if _, hinted := pvc.Annotations[AnnotationPlacementHint]; !hinted {
		return nil
	}
	patch := client.MergeFrom(pvc.DeepCopy())
	delete(pvc.Annotations, AnnotationPlacementHint)
	return client.IgnoreNotFound(p.client.Patch(ctx, pvc, patch))
}

type reclaimer struct{ *Driver }

// Reconcile carries out the reclaim policy Delete.
func (r reclaimer) Reconcile(ctx context.Context, pv *corev1.PersistentVolume) (reconcile.Result, error) {
	if pv.Annotations[annotationProvisionedBy] != DriverName || pv.Status.Phase != corev1.VolumeReleased ||
		pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return reconcile.Result{}, nil
	}
	if err := r.deleteVolume(ctx, pv); err != nil {
		r.events.Eventf(pv, nil, corev1.EventTypeWarning, "VolumeFailedDelete", "Delete", "%v", err)
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, client.IgnoreNotFound(r.client.Delete(ctx, pv))
}

func (r reclaimer) deleteVolume(ctx context.Context, pv *corev1.PersistentVolume) error {
	volume, err := parseVolume(pv)
	if err != nil {
		return err
	}
	api, _, err := r.poolAPI(ctx, volume.ClusterID, volume.Pool)
	if err != nil {
		return err
	}
	if _, err = api.Call(ctx, http.MethodDelete, volumePath(volume.ID), nil, nil); refusedWith(err, http.StatusNotFound) {
		return nil
	}
	return err
}
