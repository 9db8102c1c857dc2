package observer

import "time"

const (
	// An awaited change is noticed within 1/32 of the time that it took, within these bounds.
	backoffDivisor = 32
	fastestPoll    = 50 * time.Millisecond
	slowestAwaited = 5 * time.Second
	// Volume lists can be large, so the pause between their polls is this many times what the last took.
	restFactor = 4
	// When more than crowd callers want volumes, polls are crowdSpacing apart, so that many share each one.
	crowd        = 16
	crowdSpacing = 300 * time.Millisecond
	// gatherPause comes before each decision to read, so that callers who ask together share one read.
	gatherPause = 50 * time.Microsecond
	// Whatever is awaited, a poll also reads the nodes if they were last read this long ago.
	nodePollBesideVolumes = time.Second

	// retryPause is the least time between two tries of a read that fails while smaller ones succeed.
	retryPause = time.Second
)

// history tells when each part of a cluster was last read, well or not.
type history struct {
	nodes, volumes, idle time.Time
	volumesTook          time.Duration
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
	if scope == volumeLists || scope == Volumes {
		h.volumesTook = now.Sub(began)
	}
}

// due returns when to poll on behalf of an interest.
func (h *history) due(i interest) time.Time {
	last, least := h.nodes, fastestPoll
	if i.scope.covers(volumeLists) {
		last, least = h.volumes, max(least, restFactor*h.volumesTook)
	}
	return last.Add(min(max(last.Sub(i.since)/backoffDivisor, least), slowestAwaited))
}
