package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// shelf holds the books of all namespaces.
type shelf struct {
	books []*book
	// unseen are the entries that were stored as unfinished, and whose work this process has yet to see.
	unseen map[types.UID]bool
}

func readShelf(ctx context.Context, live client.Reader) (*shelf, error) {
	var list v1alpha1.StorageHistoryList
	if err := live.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	s := &shelf{unseen: map[types.UID]bool{}}
	for i := range list.Items {
		stored := &list.Items[i]
		s.book(bookKey{stored.Namespace, stored.Name}).adopt(stored)
		for _, entry := range stored.Status.Entries {
			if entry.EndedAt == nil {
				s.unseen[entry.UID] = true
			}
		}
	}
	return s, nil
}

// book returns an empty book for a key that is new.
func (s *shelf) book(key bookKey) *book {
	if i := slices.IndexFunc(s.books, func(b *book) bool { return b.key == key }); i >= 0 {
		return s.books[i]
	}
	b := &book{key: key, byUID: map[types.UID]*v1alpha1.HistoryEntry{}}
	s.books = append(s.books, b)
	return b
}

func (s *shelf) find(uid types.UID) (*book, *v1alpha1.HistoryEntry) {
	for _, b := range s.books {
		if entry := b.byUID[uid]; entry != nil {
			return b, entry
		}
	}
	return nil, nil
}

// spent reports whether a note from that time has served a namesake of the entry. Then it is a copy, or was left behind. A drain's note
// serves each cluster on its worker once.
func (s *shelf) spent(entry *v1alpha1.HistoryEntry, at metav1.MicroTime) bool {
	return slices.ContainsFunc(s.books, func(b *book) bool {
		return slices.ContainsFunc(b.entries, func(e *v1alpha1.HistoryEntry) bool {
			namesake := e.Name == entry.Name && e.Kind == entry.Kind && e.Namespace == entry.Namespace
			return namesake && (e.Namespace != "" || e.Cluster == entry.Cluster) && e.AskedAt != nil && !e.AskedAt.Before(&at)
		})
	})
}

// store writes the books that are due, and returns the time until the next is.
func (s *shelf) store(ctx context.Context, c client.Client, live client.Reader) (next time.Duration, _ error) {
	var errs []error
	s.books = slices.DeleteFunc(s.books, func(b *book) bool {
		if b.due.IsZero() {
			return false
		}
		if left := time.Until(b.due); left > 0 {
			if next == 0 || left < next {
				next = left
			}
			return false
		}
		err := b.store(ctx, c, live)
		if errors.Is(err, errNoNamespace) {
			return true
		}
		errs = append(errs, err)
		return false
	})
	return next, errors.Join(errs...)
}
