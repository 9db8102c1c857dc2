package history

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// The bounds of one book. etcd takes three times as many bytes.
const (
	maxEntries = 1000
	maxBytes   = 512 << 10
)

// ranked is an entry with what decides how soon it must go.
type ranked struct {
	*v1alpha1.HistoryEntry

	size int
	// arrival is its place in the book.
	arrival int
	// newer counts the later entries about the same PVC. ahead is the bytes that its namespace would rather keep, and its own.
	newer, ahead int
}

// overflow returns the entries that must go for the rest to fit. The namespace that takes the most room gives way first, so that no
// tenant can push out another. Within a namespace, each PVC keeps its latest entries, however busy the others are. Of the rest the
// oldest go first, and unfinished work last.
func overflow(entries []*v1alpha1.HistoryEntry, entryLimit, byteLimit int) sets.Set[types.UID] {
	type subject struct{ namespace, pvc string }
	all, perPVC := make([]ranked, len(entries)), map[subject]int{}
	for i, entry := range slices.Backward(entries) {
		text, _ := json.Marshal(entry) // Text, numbers and times always encode.
		all[i] = ranked{HistoryEntry: entry, size: len(text) + 1, arrival: i}
		if len(entry.PVCs) > 0 {
			of := subject{entry.Namespace, entry.PVCs[0]}
			all[i].newer = perPVC[of]
			perPVC[of]++
		}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.finished(), b.finished()), cmp.Compare(a.newer, b.newer), cmp.Compare(b.arrival, a.arrival))
	})
	perNamespace := map[string]int{}
	for i := range all {
		perNamespace[all[i].Namespace] += all[i].size
		all[i].ahead = perNamespace[all[i].Namespace]
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.ahead, b.ahead) })

	excess, bytes := sets.New[types.UID](), 0
	for i, entry := range all {
		if bytes += entry.size; i >= entryLimit || bytes > byteLimit {
			excess.Insert(entry.UID)
		}
	}
	return excess
}

func (r ranked) finished() int {
	if r.EndedAt == nil {
		return 0
	}
	return 1
}
