// Package imports makes StorageBackups of another cluster's backups: from the index in a lost cluster's bucket, or from another
// StorageCluster. The backend learns of one only when it is restored, since records that were imported earlier could be out of date.
package imports

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupimports,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupimports/status;backupimports/finalizers,verbs=update

// recheckPolls is the interval, in idle polls, at which what was imported from a bucket is compared with it again.
const recheckPolls = 120

// Reconciler serves BackupImports.
type Reconciler struct {
	deps.Env
	Catalog *backupchain.Catalog
	Store   backupindex.Store
}

// importScope holds one reconcile of one BackupImport.
type importScope struct {
	deps.Env
	catalog *backupchain.Catalog
	store   backupindex.Store
	writer  *status.Writer[*v1alpha1.BackupImport]
	request *v1alpha1.BackupImport
	status  *v1alpha1.BackupImportStatus
	target  *v1alpha1.StorageCluster
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("backupimport").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.BackupImport{}, builder.WithPredicates(watch.SpecChanges())).
		Complete(r)
}

// Reconcile carries an import out.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	obj := &v1alpha1.BackupImport{}
	if err := r.Client.Get(ctx, request.NamespacedName, obj); err != nil || obj.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s := &importScope{
		Env: r.Env, catalog: r.Catalog, store: r.Store, writer: status.NewWriter(r.StatusConfig(), obj), request: obj, status: &obj.Status,
	}
	// An edit runs it again. One that simplyblock's operator has finished has no observed generation.
	edited := obj.Status.ObservedGeneration > 0 && obj.Status.ObservedGeneration != obj.Generation
	if s.status.Phase.Final() && !edited {
		s.markOutcome()
		s.recheck(ctx)
		return s.writer.Finish(ctx, nil)
	}
	err := s.run(ctx)
	if failure, failed := status.AsFailure(err); failed {
		s.finish(v1alpha1.ImportFailed, failure.Message)
		err = nil
	} else if err != nil {
		s.status.Phase, s.status.Message = v1alpha1.ImportPending, status.Shorten(err.Error(), status.MaxMessage)
		s.writer.RequeueAfter(r.Timing.Retry)
	}
	return s.writer.Finish(ctx, err)
}

func (s *importScope) run(ctx context.Context) (err error) {
	if s.target, err = s.cluster(ctx, "targetClusterName", s.request.Spec.TargetClusterName); err != nil {
		return s.warnOf(v1alpha1.EventImportTargetLookup, err)
	}
	s.status.TargetClusterUUID = s.target.Status.UUID
	if s.target.Spec.Backup == nil {
		return status.Failed("spec.targetClusterName: StorageCluster %s has no spec.backup, so its nodes cannot reach S3; "+
			"create a cluster with the S3 store of the source", s.target.Name)
	}
	if s.request.Spec.SourceBucket != "" {
		return s.fromBucket(ctx)
	}
	return s.fromCluster(ctx)
}

// cluster finds a StorageCluster in the import's own namespace, which keeps tenants from importing.
func (s *importScope) cluster(ctx context.Context, field, name string) (*v1alpha1.StorageCluster, error) {
	cluster := &v1alpha1.StorageCluster{}
	switch err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.request.Namespace, Name: name}, cluster); {
	case apierrors.IsNotFound(err):
		return nil, status.Stalled(v1alpha1.ReasonMissing, "spec.%s: there is no StorageCluster %.253q in this namespace; "+
			"create it, or create the import in the cluster's namespace", field, name)
	case err != nil:
		return nil, fmt.Errorf("reading the cluster: %w", err)
	case cluster.Status.UUID == "":
		return nil, status.Progressing("StorageCluster %s has no UUID yet; its Ready condition says why", name)
	}
	return cluster, nil
}

// warnOf emits a warning for an error that is new, and returns it.
func (s *importScope) warnOf(reason string, err error) error {
	if err != nil && err.Error() != s.writer.Saved().Status.Message {
		s.writer.Event(status.Event{Warning: true, Reason: reason, Message: err.Error()})
	}
	return err
}

// newBackup returns the object for another cluster's backup.
func (s *importScope) newBackup(name string, record storage.Backup, point *backupindex.Point) *v1alpha1.StorageBackup {
	backup := &v1alpha1.StorageBackup{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.target.Namespace, Name: name},
		Spec:       v1alpha1.StorageBackupSpec{ClusterName: s.target.Name, SourceClusterUUID: s.status.SourceClusterUUID},
	}
	st := &backup.Status
	backupchain.CopyRecord(st, record)
	point.Describe(st)
	st.ClusterUUID, st.SourceClusterUUID = s.target.Status.UUID, s.status.SourceClusterUUID
	st.Phase, st.Message = v1alpha1.BackupDone, "imported from cluster "+s.status.SourceClusterUUID
	switch {
	case st.PVC != nil && st.PVC.Encrypted:
		st.Phase, st.Message = v1alpha1.BackupFailed, backupchain.EncryptedElsewhere
	case point.Suspect:
		st.Phase, st.Message = v1alpha1.BackupSuspect, "its own cluster could not restore it, or a backup that it builds on"
	case st.PVC == nil:
		st.Phase, st.Message = v1alpha1.BackupSuspect, "nothing is known of its PVC; if that was encrypted, a restore here gives unreadable data"
	}
	if st.PVC != nil {
		backup.Spec.PVCRef = &v1alpha1.PVCReference{Namespace: st.PVC.Namespace, Name: st.PVC.Name}
	}
	return backup
}

func (s *importScope) finish(phase v1alpha1.ImportPhase, message string) {
	s.status.Phase, s.status.Message, s.status.CompletedAt = phase, message, backupchain.Now()
	s.markOutcome()
	if phase == v1alpha1.ImportFailed {
		s.writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventImportFailed, Message: message})
	} else {
		s.writer.Event(status.Event{Reason: v1alpha1.EventImportCompleted, Message: message})
		s.writer.RequeueAfter(recheckPolls * s.Timing.IdlePoll)
	}
}

func (s *importScope) markOutcome() {
	if s.status.Phase == v1alpha1.ImportFailed {
		status.MarkStalled(s.request, v1alpha1.ReasonFailed, s.status.Message)
	} else {
		status.MarkReady(s.request, v1alpha1.ReasonSucceeded, s.status.Message)
	}
}
