// Package chain maintains each volume's backups: it runs the schedule, thins the restore points, has the backend merge
// what is dropped, deletes old snapshots and starts test restores.
package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// Backend deletes snapshots and merges chains.
type Backend interface {
	backupchain.PolicyBackend
	backupchain.SourceBackend

	Volume(ctx context.Context, cluster, pool, volume string) (storage.Volume, error)
	DeleteSnapshot(ctx context.Context, cluster, pool, snapshot string) error
	BackupsOf(ctx context.Context, cluster, pool, volume string) ([]storage.Backup, error)
	CreateMergePolicy(ctx context.Context, cluster, name string, versions int) (string, error)
	AttachBackupPolicy(ctx context.Context, cluster, policy, volume string) error
}

// Reconciler serves BackupChains, and creates one for each PVC that names a policy. It has one
// worker, which is what bounds the test restores.
type Reconciler struct {
	deps.Env

	Backend Backend
	Catalog *backupchain.Catalog
	Index   *backupindex.Writer
}

// chainScope holds one reconcile of one volume's backups.
type chainScope struct {
	deps.Env

	backend Backend
	catalog *backupchain.Catalog
	index   *backupindex.Writer

	writer  *status.Writer[*v1alpha1.BackupChain]
	chain   *v1alpha1.BackupChain
	status  *v1alpha1.BackupChainStatus
	cluster *v1alpha1.StorageCluster
	now     time.Time
	// pv and pvc are nil once they are gone.
	pv  *corev1.PersistentVolume
	pvc *corev1.PersistentVolumeClaim
	// objects are the volume's StorageBackups, newest first. They are the cache's own.
	objects []v1alpha1.StorageBackup

	// policyName is what the PVC asks for, by its annotation or its labels.
	policyName string
	// policy is nil if the PVC names none, or one that cannot be used.
	policy *v1alpha1.BackupPolicy
	rules  retention.Rules
	// policyProblem is what keeps the policy from being followed.
	policyProblem *status.Error
	// unrestorable says why the backend would refuse, for now, to restore backups that are whole.
	unrestorable string
	// note says what a healthy chain is waiting for.
	note string
	// warned is set once this reconcile has queued a warning.
	warned bool
}

// Reconcile does what is due for one volume, which the request names.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	s := &chainScope{Env: r.Env, backend: r.Backend, catalog: r.Catalog, index: r.Index, now: time.Now()}
	if found, err := s.load(ctx, request.NamespacedName); !found || err != nil {
		if err == nil {
			forgetMetrics(request.Name)
		}
		return status.Result(0, err)
	}
	if err := s.findPolicy(ctx); err != nil {
		return reconcile.Result{}, err
	}
	// Each task runs even if another fails. Snapshots are deleted first, since the next backup would include that of a failed one.
	failures := errors.Join(
		s.judge(status.WithStep(ctx, "judge")),
		s.deleteSnapshots(status.WithStep(ctx, "delete-snapshots")),
		s.schedule(status.WithStep(ctx, "schedule")),
		s.thin(status.WithStep(ctx, "expire")),
		s.merge(status.WithStep(ctx, "merge")),
		s.testRestore(status.WithStep(ctx, "test-restore")),
	)
	if apierrors.IsConflict(failures) {
		return s.writer.Finish(ctx, failures)
	}
	if failures != nil {
		s.writer.RequeueAfter(r.Timing.Retry)
	}
	if state, err := s.Observer.Cached(ctx, s.cluster); err == nil && len(s.objects) > 0 {
		s.unrestorable = cmp.Or(backupchain.NoRestores(s.cluster, state), s.unrestorable)
	}
	s.report()
	if s.unneeded() {
		unchanged := client.Preconditions{ResourceVersion: &s.chain.ResourceVersion}
		return status.Result(0, client.IgnoreNotFound(r.Client.Delete(ctx, s.chain, unchanged)))
	}
	return s.writer.Finish(ctx, s.readiness(failures))
}

// load reads the volume's objects, and creates its chain if it needs one.
func (s *chainScope) load(ctx context.Context, key client.ObjectKey) (found bool, err error) {
	if s.objects, err = backupchain.Of(ctx, s.Client, key.Name); err != nil {
		return false, err
	}
	slices.SortFunc(s.objects, func(a, b v1alpha1.StorageBackup) int { return madeAt(&b).Compare(madeAt(&a)) })
	if err := s.findPVC(ctx, key.Name); err != nil {
		return false, err
	}
	// Read past the cache: the backup controller writes the chain just before the change that triggers this reconcile.
	s.chain = &v1alpha1.BackupChain{}
	if err := s.Live.Get(ctx, key, s.chain); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the chain: %w", err)
	}
	if s.cluster, err = s.findCluster(ctx); s.cluster == nil || s.cluster.Namespace != key.Namespace || s.cluster.Status.UUID == "" {
		return false, err
	}
	if s.pvc != nil {
		policies, err := backupchain.PoliciesIn(ctx, s.Client, s.pvc.Namespace)
		if err != nil {
			return false, err
		}
		s.policyName = policies.NameFor(s.pvc, s.cluster.Name)
	}
	if s.chain.Name == "" {
		if len(s.objects) == 0 && !s.namesPolicy() {
			return false, nil
		}
		s.chain = backupchain.NewChain(s.cluster, key.Name)
		if err := s.Client.Create(ctx, s.chain); err != nil {
			return false, client.IgnoreAlreadyExists(err)
		}
	}
	s.writer, s.status = status.NewWriter(s.StatusConfig(), s.chain), &s.chain.Status
	if len(s.status.Conditions) == 0 {
		s.recall()
	}
	return true, nil
}

// recall gives a new chain what the volume's StorageBackups know, in case somebody has deleted the one before it.
func (s *chainScope) recall() {
	for _, backup := range s.where(func(b *v1alpha1.StorageBackup) bool { return b.Status.Phase == v1alpha1.BackupSuspect }) {
		backupchain.NoteRestore(s.status, backup.Status.BackupID, backup.Status.S3ID, false)
	}
	if points := s.where(restorable); len(points) > 0 {
		newest := points[0].Status
		own := newest.StartedAt != nil && !newest.SnapshotBorrowed && newest.SnapshotID != "" && newest.PoolUUID != ""
		if own && s.pv != nil && keptSnapshot(s.status.Snapshots) < newest.S3ID {
			s.status.Snapshots = append(
				s.status.Snapshots,
				v1alpha1.OwnedSnapshot{ID: newest.SnapshotID, PoolUUID: newest.PoolUUID, S3ID: newest.S3ID},
			)
		}
	}
}

func (s *chainScope) findPVC(ctx context.Context, volume string) error {
	pvs, err := volumes.PVs(ctx, s.Client, volume)
	for i := range pvs {
		s.pv = &pvs[i]
		if ref := s.pv.Spec.ClaimRef; ref != nil {
			pvc := &corev1.PersistentVolumeClaim{}
			if err := s.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, pvc); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("reading the PVC: %w", err)
			}
			if pvc.Name != "" && pvc.UID == ref.UID && pvc.DeletionTimestamp == nil {
				s.pvc = pvc
				return nil
			}
		}
	}
	return err
}

func (s *chainScope) findCluster(ctx context.Context) (*v1alpha1.StorageCluster, error) {
	switch {
	case s.pv != nil:
		handle, _ := volumes.HandleOf(s.pv)
		return backupchain.ClusterByUUID(ctx, s.Client, handle.ClusterID)
	case len(s.objects) > 0:
		return backupchain.ClusterByUUID(ctx, s.Client, s.objects[0].Status.ClusterUUID)
	}
	cluster := &v1alpha1.StorageCluster{}
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.chain.Namespace, Name: s.chain.Spec.ClusterName}, cluster); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return cluster, nil
}

// warn queues a warning on the chain and on its PVC.
func (s *chainScope) warn(reason, message string) {
	var also []runtime.Object
	if s.pvc != nil {
		also = append(also, s.pvc)
	}
	s.writer.Event(status.Event{Warning: true, Reason: reason, Message: message}, also...)
	s.warned = true
}

// unneeded reports whether the BackupChain can be deleted: no policy is asked for, and it has nothing left to
// remember.
func (s *chainScope) unneeded() bool {
	st := s.status
	return len(s.objects)+len(st.Snapshots)+len(st.Dropped)+len(st.Damaged) == 0 && st.FoldAge == nil && st.Suspect == nil && !s.namesPolicy()
}

// namesPolicy reports whether the volume has a PVC that asks for a BackupPolicy.
func (s *chainScope) namesPolicy() bool { return s.policyName != "" }

// madeAt is when a backup's data was current, as far as that is known yet.
func madeAt(backup *v1alpha1.StorageBackup) time.Time {
	switch s := &backup.Status; {
	case s.Set != nil && s.Set.Together && s.Set.TakenAt != nil:
		return s.Set.TakenAt.Truncate(time.Second)
	case s.CreatedAt != nil:
		return s.CreatedAt.Time
	case s.StartedAt != nil:
		return s.StartedAt.Time
	}
	return backup.CreationTimestamp.Time
}

// where returns the volume's objects that match, newest first, without those being deleted.
func (s *chainScope) where(match func(*v1alpha1.StorageBackup) bool) (matches []*v1alpha1.StorageBackup) {
	for i := range s.objects {
		if backup := &s.objects[i]; backup.DeletionTimestamp == nil && match(backup) {
			matches = append(matches, backup)
		}
	}
	return matches
}

func good(backup *v1alpha1.StorageBackup) bool { return backup.Status.Phase == v1alpha1.BackupDone }

func restorable(backup *v1alpha1.StorageBackup) bool { return backup.Status.Phase.Restorable() }
