package nodeops

import (
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
)

// maxBlockers keeps the status small when hundreds of PVCs are pinned.
const maxBlockers = 50

var blockerEvents = []struct {
	reason string
	kinds  []removal.Kind
}{
	{v1alpha1.EventPinnedVolumeBlocking, []removal.Kind{removal.Pinned, removal.InvalidPin}},
	{v1alpha1.EventInvalidPinTarget, []removal.Kind{removal.InvalidPin}},
	{v1alpha1.EventUnmanagedVolumeBlocking, []removal.Kind{removal.Unmanaged}},
	{v1alpha1.EventSnapshotBlocking, []removal.Kind{removal.Snapshot}},
	{v1alpha1.EventDrainNoMigrationTarget, []removal.Kind{removal.Shortfall}},
	{v1alpha1.EventDrainPaused, []removal.Kind{removal.Paused}},
}

// blocked turns a removal's blockers into a wait, with an event for those that are new.
func (o *nodeOperation) blocked(message string, blockers []removal.Blocker) *status.Error {
	o.seq.Await(observer.Nodes)
	// Pins sort last, so that a flood of them hides nothing else.
	slices.SortStableFunc(blockers, func(a, b removal.Blocker) int { return int(a.Kind) - int(b.Kind) })
	var messages []string
	shown := blockers[:min(len(blockers), maxBlockers)]
	for _, blocker := range shown {
		messages = append(messages, blocker.Message)
	}
	if hidden := len(blockers) - len(shown); hidden > 0 {
		messages = append(messages, prose.AndMore(hidden))
	}
	for _, event := range blockerEvents {
		var fresh []string
		for _, blocker := range shown {
			if slices.Contains(event.kinds, blocker.Kind) && !slices.Contains(o.op.Status.Blockers, blocker.Message) {
				fresh = append(fresh, blocker.Message)
			}
		}
		if len(fresh) > 0 {
			o.runner.Notify(status.Event{Warning: true, Reason: event.reason, Message: strings.Join(fresh, " | ")})
		}
	}
	return status.Blocked(message, messages...)
}

func (o *nodeOperation) warn(warnings []string) {
	if len(warnings) > 0 && !slices.Equal(warnings, o.op.Status.Warnings) {
		o.runner.Notify(status.Event{Warning: true, Reason: v1alpha1.EventRemovalWarning, Message: strings.Join(warnings, " | ")})
	}
	o.op.Status.Warnings = warnings
}

// keepWarning adds a warning to the status, once.
func (o *nodeOperation) keepWarning(message string) {
	if !slices.Contains(o.op.Status.Warnings, message) {
		o.op.Status.Warnings = append(o.op.Status.Warnings, message)
	}
}
