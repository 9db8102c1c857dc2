package observer

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	// An awaited change is noticed within 1/32 of the time that it took, within these bounds.
	backoffDivisor = 32
	fastestPoll    = 100 * time.Millisecond
	slowestAwaited = 5 * time.Second
	// fastestGlance is for a single volume, since each wave of an evacuation waits for its last.
	fastestGlance = 50 * time.Millisecond
	// No node stops or starts within nodeTakes, so until then glances need only show that it has begun. fastestNodeGlance holds after that.
	nodeTakes         = 500 * time.Millisecond
	fastestNodeGlance = 70 * time.Millisecond
	// mostGlances is how many volumes are asked for one by one. The control plane searches all volumes for each, which takes over a
	// third of the time that it needs to list them.
	mostGlances = 2
	// Volumes can be slow to read, so the pause between their polls is this many times what the last took.
	restFactor = 4
	// When more than crowd callers want volumes, polls are crowdSpacing apart, so that many share each one.
	crowd        = 16
	crowdSpacing = 300 * time.Millisecond
	// gatherPause comes before each decision to read, so that callers who ask together share one read.
	gatherPause = 50 * time.Microsecond
	// Whatever is awaited, a poll also reads the nodes if they were last read this long ago.
	nodePoll = time.Second

	// moment lets a step begin on the read that ended the step before it.
	moment = 50 * time.Millisecond
	// recentFor is how long the nodes of one read serve those who can do without their own.
	recentFor = 2 * nodePoll
	// sharedFor is how long after its end the reading for a grant also serves the act that it permits.
	sharedFor = time.Second
	// resyncEvery is after how many idle intervals the volumes and snapshots are read although nothing hints at a change.
	resyncEvery = 10
	// retryPause is the least time between two tries of a read that fails while smaller ones succeed.
	retryPause = time.Second
)

// history tells when each part of a cluster was last read, well or not.
type history struct {
	nodes, volumes, idle time.Time
	volumesTook          time.Duration
	// nodeGlance and volumeGlance are for single objects.
	nodeGlance, volumeGlance time.Time
	volumeGlanceTook         time.Duration
	// snapshots is also when the last resync was, since that reads no more.
	snapshots time.Time
	// listedLayout and listedPVs tell how things stood when the volumes were last read, and layout how they stand now.
	layout, listedLayout string
	listedPVs            uint64
	// failed is the scope of the reads that have failed and not succeeded since, and failedAt the time of the last.
	failed   Scope
	failedAt time.Time
}

// mayHaveRecovered reports whether the backend has answered since a read failed, though only to a smaller one.
func (h *history) mayHaveRecovered() bool { return h.failed != 0 && h.nodes.After(h.failedAt) }

func (h *history) note(scope Scope, began time.Time, err error) {
	now := time.Now()
	if err != nil {
		h.failed, h.failedAt = h.failed|scope, now
	} else if scope.covers(h.failed) {
		h.failed = 0
	}
	if scope.covers(Nodes) {
		h.nodes = now
	}
	if scope.covers(volumeLists) {
		h.volumes = now
	}
	if scope.covers(Snapshots) {
		h.snapshots = now
	}
	if scope == volumeLists || scope == Volumes {
		h.volumesTook = now.Sub(began)
	}
}

// due returns when to poll on behalf of an interest.
func (h *history) due(i interest) time.Time {
	last, least := h.nodes, fastestPoll
	switch {
	case i.scope.covers(volumeLists):
		last, least = h.volumes, max(least, restFactor*h.volumesTook)
	case i.volume != "":
		last, least = later(h.volumes, h.volumeGlance), max(fastestGlance, restFactor*h.volumeGlanceTook)
	case i.node != "":
		last, least = later(h.nodes, h.nodeGlance), fastestNodeGlance
		if last.Sub(i.since) < nodeTakes {
			least = nodeTakes / 2
		}
	}
	return last.Add(min(max(last.Sub(i.since)/backoffDivisor, least), slowestAwaited))
}

func later(a, b time.Time) time.Time {
	return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare)
}

// layoutOf sums up what the volumes' records follow: the pools, the members, and who stands by for whom.
func layoutOf(state *storage.State) string {
	status := state.Cluster.Status
	parts := []string{strconv.FormatBool(status == storage.ClusterInActivation || status == storage.ClusterInExpansion)}
	for _, node := range state.Members() {
		parts = append(parts, node.ID, node.SecondaryID)
	}
	for _, pool := range state.Pools {
		parts = append(parts, pool.ID)
	}
	return strings.Join(parts, ",")
}

// inFlux reports whether some volume or snapshot is in a state that ends by itself.
func inFlux(state *storage.State) bool {
	return slices.ContainsFunc(state.Volumes, func(v storage.Volume) bool { return v.Migrating || !v.Ready && !v.RestoreFailed }) ||
		slices.ContainsFunc(state.Snapshots, func(s storage.Snapshot) bool { return s.Deleting })
}
