package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/requester"
	"github.com/ballast-storage/ballast/internal/status"
)

const (
	maxText = 400
	// forced ends the description of a request that has spec.force.
	forced = " (forced)"
	// maxNames bounds each list of an entry.
	maxNames = v1alpha1.MaxSetSize
	// clockSkew is how far a note may be from its object's creation, which another machine's clock has timed.
	clockSkew = time.Minute
)

// recorder turns sightings into entries, during one reconcile.
type recorder struct {
	deps.Env

	shelf  *shelf
	places *places
}

// work is what one sighting tells of one piece of work.
type work struct {
	// entry lacks the requester and the waits.
	entry v1alpha1.HistoryEntry
	book  bookKey
	// step and reason say where unfinished work stands. Blockers are part of the reason.
	step, reason string
	// ask finds out who asked. It is called once, for a new entry.
	ask func() (*requester.Note, error)
}

func (r recorder) note(ctx context.Context, seen sighting) error {
	if cluster, ok := seen.obj.(*v1alpha1.StorageCluster); ok {
		if err := r.noteDrains(ctx, cluster, seen); err != nil {
			return err
		}
		return r.noteOverrides(ctx, cluster, seen.at)
	}
	return r.noteRequest(ctx, seen)
}

// record begins, continues or ends the work's entry. An entry that has ended never changes.
func (r recorder) record(ctx context.Context, w work, now time.Time) error {
	w.entry.What, w.entry.Message = status.Shorten(w.entry.What, maxText), status.Shorten(w.entry.Message, maxText)
	b, entry := r.shelf.find(w.entry.UID)
	isNew := entry == nil
	if isNew {
		if b = r.shelf.book(w.book); b.dropped(w.entry.EndedAt) {
			return nil
		}
		entry = &v1alpha1.HistoryEntry{
			UID: w.entry.UID, Kind: w.entry.Kind, Namespace: w.entry.Namespace, Name: w.entry.Name,
			Cluster: w.entry.Cluster, StartedAt: w.entry.StartedAt, Requester: v1alpha1.UnknownRequester,
		}
		note, err := w.ask()
		if err != nil {
			return err
		}
		if note != nil && !r.shelf.spent(entry, note.At) {
			entry.Requester, entry.AskedAt = note.By, &note.At
		}
		b.add(entry)
	}
	delete(r.shelf.unseen, entry.UID)
	if entry.EndedAt != nil {
		return nil
	}
	before := entry.DeepCopy()
	learn(entry, &w.entry)
	if isNew && w.entry.EndedAt == nil {
		logEntry(ctx, "Work began", entry)
	}
	if w.entry.EndedAt != nil {
		r.end(ctx, b, entry, *w.entry.EndedAt, w.entry.Outcome, w.entry.Message)
		return nil
	}
	var newWait bool
	entry.Waits, newWait = await(entry.Waits, w.step, status.Shorten(w.reason, maxText), now)
	switch pace := b.pace(); {
	case isNew || !equality.Semantic.DeepEqual(before.ReleasedAt, entry.ReleasedAt):
		b.storeWithin(pace.begin)
	case newWait && pace.wait > 0:
		b.storeWithin(pace.wait)
	}
	return nil
}

// learn adds to an entry, and takes nothing away, since a node or a PVC may go before the work ends.
func learn(entry, seen *v1alpha1.HistoryEntry) {
	if entry.What == "" || len(seen.Nodes)+len(seen.PVCs) >= len(entry.Nodes)+len(entry.PVCs) {
		// Anybody who may edit a request can set spec.force, so that is not laid at the requester's door.
		what, isForced := strings.CutSuffix(seen.What, forced)
		switch {
		case strings.HasSuffix(entry.What, forced), isForced && entry.What == "":
			what += forced
		case isForced:
			what += " (forced by a later edit)"
		}
		entry.What = what
	}
	if entry.Cluster == "" {
		entry.Cluster = seen.Cluster
	}
	if entry.ReleasedAt == nil {
		entry.ReleasedAt = seen.ReleasedAt
	}
	for _, node := range seen.Nodes {
		known := func(n v1alpha1.HistoryNode) bool { return n == node || (node.UUID != "" && n.UUID == node.UUID) }
		if !slices.ContainsFunc(entry.Nodes, known) {
			entry.Nodes = append(entry.Nodes, node)
		}
	}
	entry.Workers, entry.PVCs = union(entry.Workers, seen.Workers), union(entry.PVCs, seen.PVCs)
}

func union(names, more []string) []string {
	for _, name := range more {
		if name = status.Shorten(name, maxText); name != "" && len(names) < maxNames && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r recorder) end(ctx context.Context, b *book, entry *v1alpha1.HistoryEntry, at metav1.Time, outcome, message string) {
	entry.EndedAt, entry.Outcome, entry.Message = new(at.Rfc3339Copy()), outcome, message
	entry.Waits = endWait(entry.Waits, at.Time)
	b.storeWithin(b.pace().end)
	logEntry(ctx, "Work ended", entry)
}

// closeUnseen ends the stored entries whose work went away while no operator ran.
func (r recorder) closeUnseen(ctx context.Context) {
	if len(r.shelf.unseen) == 0 {
		return
	}
	for _, b := range r.shelf.books {
		for _, entry := range b.entries {
			if r.shelf.unseen[entry.UID] && entry.EndedAt == nil {
				r.end(ctx, b, entry, metav1.Now(), v1alpha1.OutcomeDeleted, "it was gone when the operator started, so its end was not seen")
			}
		}
	}
	r.shelf.unseen = nil
}

// noteBetween returns the object's note, if that was signed between the two times.
func (r recorder) noteBetween(ctx context.Context, obj client.Object, q requester.Question, from, to time.Time) (*requester.Note, error) {
	note, err := r.Notary.Read(ctx, obj, q)
	if note == nil || note.At.Time.Before(from) || note.At.After(to) {
		return nil, err
	}
	return note, nil
}
