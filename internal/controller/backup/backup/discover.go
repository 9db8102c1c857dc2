package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/policy/lineage"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

const (
	// The backend lists all backups in one reply, so the interval between discoveries grows by one idle poll for this
	// many records.
	recordsPerIdlePoll   = 500
	maxDiscoveryInterval = time.Hour
)

// Discoverer compares a cluster's backups with their objects.
type Discoverer struct {
	deps.Env

	Backend Backend
	Catalog *backupchain.Catalog
	Index   *backupindex.Writer
}

// SetupWithManager registers the controller.
func (d *Discoverer) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("backup-discovery").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.ClusterIdentified())).
		Complete(d)
}

// Reconcile creates objects for unknown backups, and updates the objects whose backup is gone or damaged.
func (d *Discoverer) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := d.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	ctx = status.WithStep(ctx, "discover")
	var records []storage.Backup
	listing, err := d.Catalog.Recent(ctx, cluster)
	if err == nil {
		records = listing.Records
		err = errors.Join(
			recordFlaws(ctx, d.Env, cluster, listing.Audit),
			d.markLost(ctx, cluster, listing),
			d.importUnknown(ctx, cluster, records),
			d.syncIndex(ctx, cluster, listing),
		)
	}
	if len(records) > 0 {
		err = errors.Join(err, backupchain.EndUnwatchedMerges(ctx, d.Live, d.Backend, cluster))
	}
	// The cluster's status tells of a backend that cannot be read.
	if err != nil && !status.IsUnreadable(err) {
		log.FromContext(ctx).Info("Cannot compare the backend's backups with their objects", "reason", err.Error())
	}
	return reconcile.Result{RequeueAfter: min(d.Timing.IdlePoll*time.Duration(2+len(records)/recordsPerIdlePoll), maxDiscoveryInterval)}, nil
}

// markLost updates the StorageBackups whose backup is damaged, or has changed its status in the backend.
func (d *Discoverer) markLost(ctx context.Context, cluster *v1alpha1.StorageCluster, listing *backupchain.Listing) error {
	var objects v1alpha1.StorageBackupList
	if err := d.Client.List(ctx, &objects, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the StorageBackups: %w", err)
	}
	var errs []error
	for i := range objects.Items {
		backup := &objects.Items[i]
		s := backup.Status
		completed := s.Phase.Restorable() ||
			slices.Contains([]v1alpha1.BackupPhase{v1alpha1.BackupMerging, v1alpha1.BackupDeleting, v1alpha1.BackupMissing}, s.Phase)
		if !completed || s.Bucket != "" || backup.DeletionTimestamp != nil {
			continue
		}
		// The record of a backup that was imported from another StorageCluster stays with that one.
		record, listed := listing.Backup(s.BackupID)
		holder := s.ClusterUUID
		if backup.Spec.SourceClusterUUID != "" && !listed {
			holder = backup.Spec.SourceClusterUUID
		}
		if holder != cluster.Status.UUID && (!listed || backup.Spec.SourceClusterUUID != cluster.Status.UUID) {
			continue
		}
		if flaw, flawed := listing.Flaw(s.BackupID); flawed && record.Status == storage.BackupCompleted {
			errs = append(errs, d.update(ctx, backup, record, v1alpha1.BackupFailed, backupchain.DescribeDamage(flaw, s.BackupID), &flaw))
		} else if string(record.Status) != s.APIStatus {
			errs = append(errs, d.refresh(ctx, cluster, backup))
		}
	}
	return errors.Join(errs...)
}

// refresh updates a StorageBackup from its own record. It asks for that record alone, since the listing may be older
// than the object, or wrongly empty.
func (d *Discoverer) refresh(ctx context.Context, cluster *v1alpha1.StorageCluster, backup *v1alpha1.StorageBackup) error {
	record, err := d.Backend.Backup(ctx, cluster.Status.UUID, backup.Status.BackupID)
	phase, message := lostPhase(record.Status)
	switch {
	case simplyblock.IsNotFound(err):
		phase, message = v1alpha1.BackupMissing, "it was deleted in the backend"
	case err != nil:
		return err
	case record.Status == storage.BackupCompleted && backup.Status.Phase.Restorable():
		phase, message = backup.Status.Phase, backup.Status.Message
	case record.Status == storage.BackupCompleted:
		phase = v1alpha1.BackupDone
	case phase == "":
		phase, message = v1alpha1.BackupFailed, "the backend now reports it as "+string(record.Status)
	}
	return d.update(ctx, backup, record, phase, message, nil)
}

// update saves a new phase. It works on a copy, since the given object is the cache's own.
func (d *Discoverer) update(
	ctx context.Context, cached *v1alpha1.StorageBackup, record storage.Backup, phase v1alpha1.BackupPhase, message string, flaw *lineage.Flaw,
) error {
	backup := cached.DeepCopy()
	writer := status.NewWriter(d.StatusConfig(), backup)
	backup.Status.APIStatus, backup.Status.Damage = string(record.Status), (*v1alpha1.DamagedBackup)(flaw)
	backupchain.SetOutcome(backup, phase, message)
	if cached.Status.Phase == v1alpha1.BackupDone && phase != v1alpha1.BackupDone {
		writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventBackupLost, Message: message})
	}
	return client.IgnoreNotFound(writer.Save(ctx))
}

// importUnknown creates a StorageBackup for each completed backup that has none.
func (d *Discoverer) importUnknown(ctx context.Context, cluster *v1alpha1.StorageCluster, records []storage.Backup) error {
	records, err := withoutObject(ctx, d.Client, cluster, records)
	if err == nil && len(records) > 0 {
		records, err = withoutObject(ctx, d.Live, cluster, records)
	}
	if err != nil {
		return err
	}
	for _, record := range slices.Backward(records) {
		backup := foundBackup(cluster, record.ID)
		pvcs, err := volumes.PVCsOf(ctx, d.Client, []storage.Volume{{ID: record.VolumeID}})
		if err != nil {
			return err
		}
		if len(pvcs) > 0 {
			backup.Spec.PVCRef = &v1alpha1.PVCReference{Namespace: pvcs[0].Namespace, Name: pvcs[0].Name}
		}
		if err := d.Client.Create(ctx, backup); apierrors.IsAlreadyExists(err) {
			continue
		} else if err != nil {
			return fmt.Errorf("importing backup %s: %w", record.ID, err)
		}
		log.FromContext(ctx).Info("Imported a backup", "backup", record.ID, "volume", record.VolumeID, "reason", "it had no StorageBackup")
	}
	return nil
}

// foundBackup returns the object for a backup that has none in its PVC's namespace.
func foundBackup(cluster *v1alpha1.StorageCluster, id string) *v1alpha1.StorageBackup {
	return &v1alpha1.StorageBackup{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: id,
			Labels: map[string]string{v1alpha1.LabelImported: "true"}, Finalizers: []string{v1alpha1.FinalizerBackup},
		},
		Spec: v1alpha1.StorageBackupSpec{ClusterName: cluster.Name},
	}
}

// withoutObject returns the completed backups that have no object and were not dropped. It reads the
// objects before the chains, since a deletion writes the chain before the object goes.
func withoutObject(
	ctx context.Context, reader client.Reader, cluster *v1alpha1.StorageCluster, records []storage.Backup,
) ([]storage.Backup, error) {
	var objects v1alpha1.StorageBackupList
	var chains v1alpha1.BackupChainList
	if err := errors.Join(
		reader.List(ctx, &objects, client.UnsafeDisableDeepCopy),
		reader.List(ctx, &chains, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy),
	); err != nil {
		return nil, fmt.Errorf("listing what is known of backups: %w", err)
	}
	known, dropped := sets.New[string](), map[string]retention.Dropped{}
	for i := range objects.Items {
		s := &objects.Items[i].Status
		if objects.Items[i].Spec.SourceClusterUUID == cluster.Status.UUID {
			continue // It is another cluster's copy, which does not keep the backup.
		}
		known.Insert(s.BackupID)
		if s.BackupID == "" {
			known.Insert(s.LvolID + "/" + s.SnapshotName)
		}
	}
	for i := range chains.Items {
		dropped[chains.Items[i].Name] = backupchain.Dropped(&chains.Items[i].Status)
	}
	return slices.DeleteFunc(slices.Clone(records), func(b storage.Backup) bool {
		return b.Status != storage.BackupCompleted || known.HasAny(b.ID, b.VolumeID+"/"+b.SnapshotName) || dropped[b.VolumeID].Has(b.Number)
	}), nil
}
