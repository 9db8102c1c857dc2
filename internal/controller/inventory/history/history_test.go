package history

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

var epoch = time.Date(2030, time.January, 31, 22, 0, 0, 0, time.UTC)

// fill adds finished entries, a second apart, and returns the last.
func fill(b *book, count int, namespace, pvc, message string) (entry *v1alpha1.HistoryEntry) {
	for range count {
		at := metav1.NewTime(epoch.Add(time.Duration(len(b.entries)) * time.Second))
		entry = &v1alpha1.HistoryEntry{
			UID: types.UID(fmt.Sprint(len(b.entries))), Namespace: namespace, StartedAt: at, EndedAt: &at, Message: message,
		}
		if pvc != "" {
			entry.PVCs = []string{namespace + "/" + pvc}
		}
		b.add(entry)
	}
	return entry
}

func emptyBook() *book { return new(shelf).book(bookKey{}) }

func TestAFullBookDropsItsOldestAndDoesNotTakeThemBack(t *testing.T) {
	b := emptyBook()
	running := fill(b, 1, "storage", "", "")
	running.EndedAt = nil
	old := fill(b, 5, "storage", "", "")
	latest := fill(b, maxEntries-1, "storage", "", "")

	stored := b.contents()
	assert.Len(t, stored.Entries, maxEntries)
	assert.Equal(t, *running, stored.Entries[0])
	assert.Equal(t, old.EndedAt, stored.DroppedUntil)

	restarted := emptyBook()
	restarted.adopt(&v1alpha1.StorageHistory{Status: stored})
	assert.True(t, restarted.dropped(old.EndedAt))
	assert.False(t, restarted.dropped(latest.EndedAt))
	assert.False(t, restarted.dropped(nil))
}

func TestAFloodPushesOutOnlyItsOwnEntries(t *testing.T) {
	b := emptyBook()
	neighbour, quiet := fill(b, 20, "shop", "data", ""), fill(b, 1, "noisy", "quiet", "")
	latest := fill(b, 3*maxEntries, "noisy", "busy", strings.Repeat("<", maxText))

	stored := b.contents().Entries
	assert.Equal(t, *neighbour, stored[19])
	assert.Equal(t, *quiet, stored[20])
	assert.Equal(t, *latest, stored[len(stored)-1])
	text, err := json.Marshal(stored)
	require.NoError(t, err)
	assert.InDelta(t, maxBytes-2000, len(text), 2001, "the book is full, and no more than that")
}

func TestUnfinishedWorkIsBoundedTooButNotForgotten(t *testing.T) {
	b := emptyBook()
	fill(b, maxEntries+10, "noisy", "", "")
	for _, entry := range b.entries {
		entry.EndedAt = nil
	}
	assert.Len(t, b.contents().Entries, maxEntries)
	assert.Len(t, b.entries, maxEntries+10)
}

func TestAWaitLastsWhileOnlyItsFiguresChange(t *testing.T) {
	var waits []v1alpha1.HistoryWait
	at := func(second int, step, reason string) (began bool) {
		waits, began = await(waits, step, reason, epoch.Add(time.Duration(second)*time.Second))
		return began
	}
	assert.True(t, at(0, "Pending", ""))
	assert.True(t, at(0, "Stopping", "worker-2 is down"))
	assert.True(t, at(30, "Stopping", "worker-3 is down"))
	assert.True(t, at(40, "Migrating", "1 of 9 moved"))
	assert.False(t, at(50, "Migrating", "8 of 9 moved"))
	var told []string
	for _, wait := range endWait(waits, epoch.Add(100*time.Second)) {
		told = append(told, fmt.Sprint(*wait.Seconds, " ", wait.Reason))
	}
	assert.Equal(t, []string{"30 worker-2 is down", "10 worker-3 is down", "60 8 of 9 moved"}, told)

	for i := range 100 {
		at(100+i, fmt.Sprint("step-", i), "")
	}
	assert.Len(t, waits, maxWaits)
	assert.Equal(t, "worker-2 is down", waits[0].Reason, "the longest stay")
}
