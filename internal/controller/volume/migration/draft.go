package migration

import (
	"slices"
	"sync"
	"time"

	"github.com/ballast-storage/ballast/internal/status"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// draftFor is how long the stored status of an evacuation's migration may lack routine progress. There are many of those, and
// people follow the removal rather than each of them.
const draftFor = 10 * time.Second

// draft is a status that has not been written yet. Losing one is no worse than a crash just before a write, which every step
// survives: a request is always recorded before it is sent, and a worker before it gets a Job.
type draft struct {
	uid types.UID
	// stored is what the draft was made from.
	stored, status v1alpha1.VolumeMigrationStatus
	due            time.Time
}

type drafts struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]draft
}

// take removes the draft of a migration, and returns it.
func (d *drafts) take(key client.ObjectKey) draft {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer delete(d.byKey, key)
	return d.byKey[key]
}

func (d *drafts) put(key client.ObjectKey, next draft) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byKey[key] = next
}

// isOf reports whether the draft continues the migration as it is stored.
func (d draft) isOf(stored *v1alpha1.VolumeMigration) bool {
	return !d.due.IsZero() && d.uid == stored.UID && equality.Semantic.DeepEqual(d.stored, stored.Status)
}

// nextDraft returns the draft that may stand in for a write, if any. err is the outcome of the reconcile.
func nextDraft(last draft, stored, m *v1alpha1.VolumeMigration, err error, now time.Time) (next draft, ok bool) {
	wait, waiting := status.AsWait(err)
	if !m.Evacuates() || !waiting || wait.Unreadable || wait.Kind != status.KindWaiting || !routine(stored.Status, m.Status) {
		return draft{}, false
	}
	next = draft{uid: m.UID, stored: stored.Status, status: m.Status, due: now.Add(draftFor)}
	if last.isOf(stored) {
		next.due = last.due
	}
	return next, now.Before(next.due)
}

// routine reports whether all goes well before and after a change of status, and nobody else depends on it.
func routine(stored, next v1alpha1.VolumeMigrationStatus) bool {
	troubled := func(st v1alpha1.VolumeMigrationStatus) bool {
		unqueued := st.Phase == v1alpha1.MigrationPending && !st.Queued
		return unqueued || len(st.Blockers) > 0 || st.Rollback != nil || meta.IsStatusConditionTrue(st.Conditions, v1alpha1.ConditionStalled)
	}
	unrecorded := func(job v1alpha1.ValidationJob) bool { return !records(stored, job.Node) }
	return !troubled(stored) && !troubled(next) && !slices.ContainsFunc(next.ValidationJobs, unrecorded)
}

// records reports whether the status names the worker as one that may have the new paths.
func records(st v1alpha1.VolumeMigrationStatus, worker string) bool {
	return slices.ContainsFunc(st.ValidationJobs, func(job v1alpha1.ValidationJob) bool { return job.Node == worker })
}
