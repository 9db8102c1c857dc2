package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// The books of a namespace, each a StorageHistory with bounds of its own, so that no sort of work can push out another.
const (
	// bookMaintenance holds operations, drains and overrides, which only administrators can cause.
	bookMaintenance = "maintenance"
	// bookRequests holds the migrations, backups, restores and imports that somebody asked for.
	bookRequests = "requests"
	// bookMoves holds the migrations of removals and of the rebalancer.
	bookMoves = "moves"
	// bookBackups holds scheduled backups and test restores.
	bookBackups = "backups"
)

// errNoNamespace means that a book has gone with its namespace.
var errNoNamespace = errors.New("the namespace is deleted")

// pace says how long a change may wait for others to share its write. A new wait is worth no write where that is zero.
type pace struct{ begin, wait, end time.Duration }

type bookKey struct{ namespace, name string }

// book is one StorageHistory, with what has yet to be stored.
type book struct {
	key bookKey
	// stored is nil while the object does not exist, and stale after a failed write.
	stored *v1alpha1.StorageHistory
	stale  bool
	// entries also hold the unfinished work for which the object has no room.
	entries      []*v1alpha1.HistoryEntry
	byUID        map[types.UID]*v1alpha1.HistoryEntry
	droppedUntil *metav1.Time
	// due is zero if nothing needs storing.
	due time.Time
}

func (b *book) pace() pace {
	switch b.key.name {
	case bookMaintenance:
		return pace{wait: time.Minute}
	case bookRequests:
		return pace{begin: time.Second, wait: time.Minute, end: time.Second}
	}
	return pace{begin: time.Minute, end: 10 * time.Second}
}

func (b *book) add(entry *v1alpha1.HistoryEntry) {
	b.entries, b.byUID[entry.UID] = append(b.entries, entry), entry
}

// dropped reports whether work that ended then may have had its entry. Without this, each start would bring back the finished requests.
func (b *book) dropped(endedAt *metav1.Time) bool {
	return endedAt != nil && b.droppedUntil != nil && !b.droppedUntil.Before(endedAt)
}

func (b *book) storeWithin(delay time.Duration) {
	if due := time.Now().Add(delay); b.due.IsZero() || due.Before(b.due) {
		b.due = due
	}
}

// adopt takes in the stored object, with whatever an earlier or a rival leader has seen.
func (b *book) adopt(stored *v1alpha1.StorageHistory) {
	for i := range stored.Status.Entries {
		theirs := stored.Status.Entries[i].DeepCopy()
		if ours := b.byUID[theirs.UID]; ours == nil {
			b.add(theirs)
		} else if ours.EndedAt == nil && theirs.EndedAt != nil {
			*ours = *theirs
		}
	}
	b.stored = stored
	b.noteDropped(stored.Status.DroppedUntil)
}

func (b *book) noteDropped(endedAt *metav1.Time) {
	if endedAt != nil && !b.dropped(endedAt) {
		b.droppedUntil = endedAt
	}
}

// contents forgets the finished entries that do not fit, and returns what to store.
func (b *book) contents() v1alpha1.StorageHistoryStatus {
	var contents v1alpha1.StorageHistoryStatus
	excess := overflow(b.entries, maxEntries, maxBytes)
	b.entries = slices.DeleteFunc(b.entries, func(entry *v1alpha1.HistoryEntry) bool {
		if !excess.Has(entry.UID) {
			contents.Entries = append(contents.Entries, *entry.DeepCopy())
			return false
		}
		if entry.EndedAt != nil {
			b.noteDropped(entry.EndedAt)
			delete(b.byUID, entry.UID)
		}
		return entry.EndedAt != nil
	})
	contents.DroppedUntil = b.droppedUntil
	return contents
}

// store writes the book under the optimistic lock. The object has no owner, so that it outlives its cluster too.
func (b *book) store(ctx context.Context, c client.Client, live client.Reader) error {
	if b.stale || b.stored == nil {
		if err := b.open(ctx, c, live); err != nil {
			return err
		}
	}
	next := &v1alpha1.StorageHistory{ObjectMeta: *b.stored.ObjectMeta.DeepCopy(), Status: b.contents()}
	next.Status.StandardStatus = *b.stored.Standard().DeepCopy()
	status.MarkReady(next, v1alpha1.ReasonSucceeded, "`kubectl ballast history` shows the entries")
	if !equality.Semantic.DeepEqual(next.Status, b.stored.Status) {
		if err := c.Status().Update(ctx, next); err != nil {
			b.stale = true
			return fmt.Errorf("saving StorageHistory %s/%s: %w", next.Namespace, next.Name, err)
		}
	}
	b.stored, b.due = next, time.Time{}
	return nil
}

// open reads the object, or creates it.
func (b *book) open(ctx context.Context, c client.Client, live client.Reader) error {
	stored := &v1alpha1.StorageHistory{ObjectMeta: metav1.ObjectMeta{Namespace: b.key.namespace, Name: b.key.name}}
	err := live.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	if apierrors.IsNotFound(err) {
		if err = c.Create(ctx, stored); apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return errNoNamespace
		}
	}
	if err != nil {
		return fmt.Errorf("opening StorageHistory %s/%s: %w", b.key.namespace, b.key.name, err)
	}
	b.adopt(stored)
	b.stale = false
	return nil
}
