package observer

import (
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// poll does an errand, with whatever else is due, and notes it in the history. deciding means that somebody waits for the answer.
func (p *poller) poll(ctx context.Context, past *history, todo errand, deciding bool) outcome {
	began, state := time.Now(), p.lastGood()
	if state == nil || began.Sub(past.idle) >= p.idle {
		todo.scope, past.idle = todo.scope|p.idleScope(ctx, past, state), began
	}
	if last, _ := p.latest(); last.err != nil || began.Sub(past.nodes) >= nodePoll {
		todo.scope |= Nodes
	}
	todo.simplify()

	if len(todo.volumes) > 0 {
		// The time includes a list that the glance leads to.
		defer func() { past.volumeGlance, past.volumeGlanceTook = time.Now(), time.Since(began) }()
	}
	var more Scope
	for _, id := range sets.List(todo.volumes) {
		state, more = p.reader.glanceAtVolume(ctx, state, id, deciding)
		todo.scope |= more
	}
	for _, id := range sets.List(todo.nodes) {
		state, more = p.reader.glanceAtNode(ctx, state, id)
		todo.scope, past.nodeGlance = todo.scope|more, time.Now()
	}
	if todo.scope == 0 {
		return outcome{state: state}
	}
	return p.readScope(ctx, past, state, todo.scope)
}

func (p *poller) readScope(ctx context.Context, past *history, previous *storage.State, scope Scope) outcome {
	if scope != volumeLists && scope.covers(volumeLists) {
		scope |= Volumes
		past.listedPVs = p.reader.witness.PVRevision(ctx)
	}
	began := time.Now()
	state, err := p.reader.read(ctx, previous, scope)
	if simplyblock.IsNotFound(err) {
		err = fmt.Errorf("%w: %w", storage.ErrClusterNotFound, err)
	}
	past.note(scope, began, err)
	if state != nil {
		past.layout = layoutOf(state)
	}
	if scope.covers(Volumes) {
		past.listedLayout = past.layout // A read that failed is repeated anyway.
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	switch now := time.Now(); {
	case err != nil:
		p.ended = readTimes{}
	case scope.covers(Safety):
		p.ended = readTimes{now, now}
	case scope.covers(volumeLists):
		p.ended.volumes = now
	}
	return outcome{state, err}
}

// idleScope leaves the volumes out, unless something hints that they have changed or a resync is due. Those that are made or
// deleted without a PV go unseen until then.
func (p *poller) idleScope(ctx context.Context, past *history, state *storage.State) Scope {
	resync := state == nil || past.failed != 0 || time.Since(past.snapshots) >= resyncEvery*p.idle-p.idle/2
	// What holds somebody up may be a volume that has since gone.
	if resync || p.longestWait() > p.idle || inFlux(state) || p.reader.witness.PVRevision(ctx) != past.listedPVs {
		return Snapshots
	}
	return idlePoll
}

// next says what to do and when. If that is now, it also takes the waiting requests.
func (p *poller) next(past history) (requests []request, todo errand, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()

	now := time.Now()
	todo, wait = errand{nodes: sets.New[string](), volumes: sets.New[string]()}, past.idle.Add(p.idle).Sub(now)
	at := func(due time.Time, w want) {
		left := due.Sub(now)
		if wait = min(wait, left); left <= 0 {
			todo.add(w)
		}
	}
	maps.DeleteFunc(p.interests, func(_ string, i interest) bool { return now.After(i.expires) })
	awaited, awaitingVolumes := p.awaitedObjects()
	for _, i := range p.interests {
		if i.volume != "" && len(awaited.volumes) > mostGlances {
			i.want = want{scope: volumeLists}
		}
		at(past.due(i), i.want)
	}
	// The history has one time for each kind of glance, so all awaited objects of a kind are looked at together.
	if len(todo.nodes) > 0 {
		todo.nodes = awaited.nodes
	}
	if len(todo.volumes) > 0 {
		todo.volumes = awaited.volumes
	}
	if p.doubted.After(past.nodes) {
		at(past.nodes.Add(nodePoll), want{scope: Nodes})
	}
	if past.mayHaveRecovered() {
		at(past.failedAt.Add(retryPause), want{scope: past.failed})
	}
	if past.layout != past.listedLayout {
		at(now, want{scope: Volumes})
	}
	for _, r := range p.requests {
		at(now, r.want)
	}
	todo.simplify()
	if max(awaitingVolumes, len(p.requests)) > crowd && todo.scope.covers(volumeLists) {
		wait = past.volumes.Add(crowdSpacing).Sub(now)
	}
	if wait <= 0 {
		requests, p.requests = p.requests, nil
	}
	return requests, todo, wait
}

// awaitedObjects returns the single objects that are awaited, and how many callers await volumes in any way.
func (p *poller) awaitedObjects() (awaited errand, awaitingVolumes int) {
	awaited = errand{nodes: sets.New[string](), volumes: sets.New[string]()}
	for _, i := range p.interests {
		awaited.add(i.want)
		if i.volume != "" || i.scope.covers(volumeLists) {
			awaitingVolumes++
		}
	}
	return awaited, awaitingVolumes
}
