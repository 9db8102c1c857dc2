package backup

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/retention"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// turns remembers the backups that were let start, which the cache may not show yet.
type turns struct {
	sync.Mutex

	given map[types.UID]*v1alpha1.StorageBackup
}

// takeTurn returns what the backup waits for, or "" once it has its turn.
func (p *pass) takeTurn(ctx context.Context) (string, error) {
	p.turns.Lock()
	defer p.turns.Unlock()
	open, err := backupchain.OpenIn(ctx, p.Client, p.status.ClusterUUID)
	if err != nil {
		return "", err
	}
	add := func(backup *v1alpha1.StorageBackup) {
		if backup.Status.ClusterUUID == p.status.ClusterUUID &&
			!slices.ContainsFunc(open, func(b v1alpha1.StorageBackup) bool { return b.UID == backup.UID }) {
			open = append(open, *backup)
		}
	}
	add(p.backup)
	for _, backup := range p.turns.given {
		add(backup)
	}
	slices.SortFunc(open, func(a, b v1alpha1.StorageBackup) int { return arrival(&a).Compare(arrival(&b)) })
	runs := make([]retention.Run, len(open))
	for i := range open {
		backup := &open[i]
		runs[i] = retention.Run{
			Name: client.ObjectKeyFromObject(backup).String(), Volume: backup.Status.LvolID, Refused: refused(backup),
			Started: started(backup) || p.turns.given[backup.UID] != nil,
		}
	}
	wait := retention.Queued(client.ObjectKeyFromObject(p.backup).String(), runs, p.Limit)
	if wait == "" {
		if p.turns.given == nil {
			p.turns.given = map[types.UID]*v1alpha1.StorageBackup{}
		}
		p.turns.given[p.backup.UID] = p.backup.DeepCopy()
	}
	return wait, nil
}

// arrival does without the resource version, which changes while a backup waits.
func arrival(backup *v1alpha1.StorageBackup) operation.Arrival {
	return operation.ArrivalOf(backup, "0")
}

func started(backup *v1alpha1.StorageBackup) bool {
	return backup.Status.StartedAt != nil || backup.Status.SnapshotName != "" || backup.Status.BackupID != ""
}

// queued reports whether a backup has been looked at and has not started. It saves before it acts.
func queued(backup *v1alpha1.StorageBackup) bool {
	return backup.Status.Phase != "" && !started(backup)
}

func refused(backup *v1alpha1.StorageBackup) bool {
	for _, condition := range backup.Status.Conditions {
		if condition.Reason == v1alpha1.ReasonBlocked {
			return true
		}
	}
	return false
}

func (t *turns) forget(uid types.UID) {
	t.Lock()
	defer t.Unlock()
	delete(t.given, uid)
}

func (r *Reconciler) onUpdate(ctx context.Context, e event.UpdateEvent, q queue) {
	before, _ := e.ObjectOld.(*v1alpha1.StorageBackup)
	after, _ := e.ObjectNew.(*v1alpha1.StorageBackup)
	if started(after) || !after.Status.Phase.Open() {
		r.turns.forget(after.UID)
	}
	if before.Status.Phase.Open() && (!after.Status.Phase.Open() || refused(after) != refused(before)) {
		r.wakeQueued(ctx, after, q)
	}
}

func (r *Reconciler) onDelete(ctx context.Context, e event.DeleteEvent, q queue) {
	r.turns.forget(e.Object.GetUID())
	if backup, ok := e.Object.(*v1alpha1.StorageBackup); ok && backup.Status.Phase.Open() {
		r.wakeQueued(ctx, backup, q)
	}
}

func (r *Reconciler) onCleanUp(ctx context.Context, e event.UpdateEvent, q queue) {
	before, _ := e.ObjectOld.(*v1alpha1.BackupChain)
	after, _ := e.ObjectNew.(*v1alpha1.BackupChain)
	if len(after.Status.Snapshots) >= len(before.Status.Snapshots) {
		return
	}
	objects, _ := backupchain.Of(ctx, r.Client, after.Name) // They also look again by themselves.
	for i := range objects {
		if objects[i].Status.Phase.Open() && !started(&objects[i]) {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&objects[i])})
		}
	}
}

func (r *Reconciler) wakeQueued(ctx context.Context, ended *v1alpha1.StorageBackup, q queue) {
	open, _ := backupchain.OpenIn(ctx, r.Client, ended.Status.ClusterUUID) // They also look again by themselves.
	for i := range open {
		if !started(&open[i]) {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&open[i])})
		}
	}
}
