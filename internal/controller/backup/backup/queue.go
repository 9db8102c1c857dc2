package backup

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/retention"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// turns limits how many backups run at a time, and keeps them from starting during a deletion.
type turns struct {
	// admission is held while a backup takes its turn, and while a volume's backups are checked and deleted.
	admission backupchain.PerCluster[struct{}]

	// mu guards given. It is never held across I/O, since informer handlers take it.
	mu sync.Mutex
	// given holds the backups that were allowed to start, until the cache shows that they have.
	given map[types.UID]*v1alpha1.StorageBackup
}

func (t *turns) give(backup *v1alpha1.StorageBackup) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.given == nil {
		t.given = map[types.UID]*v1alpha1.StorageBackup{}
	}
	t.given[backup.UID] = backup.DeepCopy()
}

func (t *turns) forget(uid types.UID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.given, uid)
}

// starting returns the cluster's backups that have their turn but may not be stored as started yet. Call it before
// listing the StorageBackups: one that is forgotten in between would otherwise be missing from both.
func (t *turns) starting(clusterUUID string) []v1alpha1.StorageBackup {
	t.mu.Lock()
	defer t.mu.Unlock()
	var starting []v1alpha1.StorageBackup
	for _, uid := range slices.Sorted(maps.Keys(t.given)) {
		if backup := t.given[uid]; backup.Status.ClusterUUID == clusterUUID {
			starting = append(starting, *backup)
		}
	}
	return starting
}

// takeTurn returns what the backup waits for, or "" once it has its turn.
func (s *backupScope) takeTurn(ctx context.Context) (string, error) {
	admission := s.turns.admission.For(s.status.ClusterUUID)
	if err := admission.Lock(ctx); err != nil {
		return "", err
	}
	defer admission.Unlock()
	starting := s.turns.starting(s.status.ClusterUUID)
	open, err := backupchain.OpenIn(ctx, s.Client, s.status.ClusterUUID)
	if err != nil {
		return "", err
	}
	set, _, err := s.ownSet(ctx)
	if err != nil {
		return "", err
	}
	for _, backup := range slices.Concat([]v1alpha1.StorageBackup{*s.backup}, starting) {
		if !containsUID(open, backup.UID) {
			open = append(open, backup)
		}
	}
	slices.SortFunc(open, func(a, b v1alpha1.StorageBackup) int { return arrival(&a).Compare(arrival(&b)) })
	runs := make([]retention.Run, len(open))
	for i := range open {
		backup := &open[i]
		runs[i] = retention.Run{
			Name: client.ObjectKeyFromObject(backup).String(), Volume: backup.Status.LvolID, Refused: refused(backup),
			Started: started(backup) || containsUID(starting, backup.UID), InSet: set != nil && backup.UID == s.backup.UID,
		}
	}
	wait := retention.Queued(client.ObjectKeyFromObject(s.backup).String(), runs, s.limit)
	if wait == "" {
		s.turns.give(s.backup)
	}
	return wait, nil
}

func containsUID(objects []v1alpha1.StorageBackup, uid types.UID) bool {
	return slices.ContainsFunc(objects, func(b v1alpha1.StorageBackup) bool { return b.UID == uid })
}

// arrival returns a backup's place in the queue. It ignores the resource version, which changes while a backup waits.
func arrival(backup *v1alpha1.StorageBackup) kinds.Arrival {
	return kinds.ArrivalOf(backup, "0")
}

func started(backup *v1alpha1.StorageBackup) bool {
	return backup.Status.StartedAt != nil || backup.Status.SnapshotName != "" || backup.Status.BackupID != ""
}

// queued reports whether a backup has been reconciled and has not started. Such a backup saves its status before it
// acts, so a stale copy does no harm.
func queued(backup *v1alpha1.StorageBackup) bool {
	return backup.Status.Phase != "" && !started(backup)
}

// refused reports whether the backup is blocked. It then does not count against the limit.
func refused(backup *v1alpha1.StorageBackup) bool {
	for _, condition := range backup.Status.Conditions {
		if condition.Reason == v1alpha1.ReasonBlocked {
			return true
		}
	}
	return false
}

func (r *Reconciler) onUpdate(ctx context.Context, e event.UpdateEvent, q queue) {
	before, _ := e.ObjectOld.(*v1alpha1.StorageBackup)
	after, _ := e.ObjectNew.(*v1alpha1.StorageBackup)
	if started(after) || !after.Status.Phase.Open() {
		r.turns.forget(after.UID)
	}
	turnChanged := !after.Status.Phase.Open() || refused(after) != refused(before)
	if before.Status.Phase.Open() && turnChanged {
		r.wakeQueued(ctx, after, q)
	}
}

func (r *Reconciler) onDelete(ctx context.Context, e event.DeleteEvent, q queue) {
	r.turns.forget(e.Object.GetUID())
	if backup, ok := e.Object.(*v1alpha1.StorageBackup); ok && backup.Status.Phase.Open() {
		r.wakeQueued(ctx, backup, q)
	}
}

// onCleanUp wakes a volume's waiting backups when its chain has deleted a snapshot.
func (r *Reconciler) onCleanUp(ctx context.Context, e event.UpdateEvent, q queue) {
	before, _ := e.ObjectOld.(*v1alpha1.BackupChain)
	after, _ := e.ObjectNew.(*v1alpha1.BackupChain)
	if len(after.Status.Snapshots) >= len(before.Status.Snapshots) {
		return
	}
	objects, _ := backupchain.Of(ctx, r.Client, after.Name) // After an error, they still retry on their own timer.
	for i := range objects {
		if objects[i].Status.Phase.Open() && !started(&objects[i]) {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&objects[i])})
		}
	}
}

// wakeQueued wakes the cluster's waiting backups when a turn may have become free.
func (r *Reconciler) wakeQueued(ctx context.Context, ended *v1alpha1.StorageBackup, q queue) {
	open, _ := backupchain.OpenIn(ctx, r.Client, ended.Status.ClusterUUID) // After an error, they still retry on their own timer.
	for i := range open {
		if !started(&open[i]) || open[i].Status.Set != nil && open[i].Status.BackupID == "" {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&open[i])})
		}
	}
}
