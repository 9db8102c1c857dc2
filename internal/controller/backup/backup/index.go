package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// syncIndex keeps the bucket's index current, and says in the cluster's status whether it is.
func (d *Discoverer) syncIndex(ctx context.Context, cluster *v1alpha1.StorageCluster, listing *backupchain.Listing) error {
	if len(listing.Records) == 0 {
		return nil
	}
	var errs []error
	var unwritten error
	for _, volume := range listing.Volumes() {
		stored, err := d.Index.Sync(ctx, cluster, listing, volume)
		unwritten = cmp.Or(unwritten, err)
		errs = append(errs, d.describe(ctx, cluster, listing.State, volume, cmp.Or(stored, &backupindex.Volume{})))
	}
	unwritten = cmp.Or(unwritten, d.Index.Prune(ctx, cluster, listing))
	return errors.Join(append(errs, d.markIndexed(ctx, client.ObjectKeyFromObject(cluster), unwritten))...)
}

// describe gives the volume's backups that have no record of their PVC the one in the index, or else one of the PVC as it is now.
// They are from before Ballast kept such records, or were made without it.
func (d *Discoverer) describe(
	ctx context.Context, cluster *v1alpha1.StorageCluster, state *storage.State, id string, stored *backupindex.Volume,
) error {
	objects, err := backupchain.Of(ctx, d.Client, id)
	present := sync.OnceValues(func() (*v1alpha1.BackedUpPVC, error) {
		pvs, err := volumes.PVs(ctx, d.Client, id)
		if volume, listed := state.Volume(id); listed && len(pvs) > 0 && pvs[0].Status.Phase == corev1.VolumeBound {
			return backupchain.DescribePVC(ctx, d.Env, cluster, pvs[0].Name, volume)
		}
		return nil, err
	})
	for i := 0; i < len(objects) && err == nil; i++ {
		if before := &objects[i]; before.Status.PVC == nil && before.Status.Phase.Restorable() {
			backup := before.DeepCopy()
			if point := stored.Find(backup.Status.BackupID).Point; point != nil {
				point.Describe(&backup.Status)
			}
			if backup.Status.PVC == nil {
				backup.Status.PVC, err = present()
			}
			err = cmp.Or(err, client.IgnoreNotFound(status.SaveStatus(ctx, d.Client, backup, before)))
		}
	}
	return err
}

func (d *Discoverer) markIndexed(ctx context.Context, key client.ObjectKey, unwritten error) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		cluster := &v1alpha1.StorageCluster{}
		if err := d.Client.Get(ctx, key, cluster); err != nil {
			return client.IgnoreNotFound(err)
		}
		writer := status.NewWriter(d.StatusConfig(), cluster, status.Shared)
		if unwritten == nil {
			status.SetCondition(cluster, v1alpha1.ConditionBackupsIndexed, true, v1alpha1.ReasonSucceeded, "")
			return writer.Save(ctx)
		}
		message := fmt.Sprintf("the index of the backups cannot be written, so the newest could not be restored if this cluster were lost, "+
			"and old ones are not merged: %v; "+
			"Ballast's pod must reach the S3 store with the keys of spec.backup", unwritten)
		if !meta.IsStatusConditionFalse(cluster.Status.Conditions, v1alpha1.ConditionBackupsIndexed) {
			writer.Event(status.Event{Warning: true, Reason: v1alpha1.ReasonIndexNotWritten, Message: message})
		}
		status.SetCondition(cluster, v1alpha1.ConditionBackupsIndexed, false, v1alpha1.ReasonIndexNotWritten, message)
		return writer.Save(ctx)
	})
}
