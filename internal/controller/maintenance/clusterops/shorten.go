package clusterops

import (
	"context"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// wavePatience is how long stopped nodes wait for the next of their wave to go down. It allows for a check of paths and a shutdown.
const wavePatience = 2 * time.Minute

// shortenWave gives up on the rest of a wave that has begun and cannot go on, so that what is down comes back first. The rest may be
// waiting for just that. A later wave takes it.
func (o *clusterOperation) shortenWave(ctx context.Context) error {
	st, rolling := &o.op.Status, o.op.Status.NodeRollingRestartStatus
	if len(st.Disrupted) == 0 || st.Claim == nil || len(rolling.CurrentNodes) < 2 {
		return nil
	}
	disrupted := func(id string) bool { return slices.Contains(st.Disrupted, id) }
	unfit, err := o.unfitWorkers(ctx, nil, slices.DeleteFunc(slices.Clone(rolling.CurrentNodes), disrupted))
	overdue := waveOverdue(o.seq.Cluster.Status.Budget.Charges, rolling.CurrentNodes, st.StepStartedAt.Time, time.Now())
	if err != nil || !o.seq.Queued() && len(unfit) == 0 && !overdue {
		return err
	}
	state, err := o.seq.Recent(ctx)
	if err != nil {
		return err
	}
	rolling.CurrentNodes = begunPart(state, o.seq.Progress, time.Now())
	return nil
}

// waveOverdue reports whether some of a wave's nodes are down, and the others have not followed within wavePatience.
func waveOverdue(charges []v1alpha1.Charge, wave []string, begun, now time.Time) bool {
	last, down := begun, 0
	for _, charge := range charges {
		if !slices.Contains(wave, charge.Node) || charge.DownSince == nil {
			continue
		}
		down++
		if charge.DownSince.After(last) {
			last = charge.DownSince.Time
		}
	}
	return down > 0 && down < len(wave) && now.Sub(last) > wavePatience
}

// begunPart returns the nodes that a wave has stopped, or whose shutdown may yet show. A node counts as disrupted from its first
// request on, even if that was refused. If none is down, nobody waits, and all of those stay.
func begunPart(state *storage.State, progress *v1alpha1.Progress, now time.Time) []string {
	call := progress.Call
	mayShow := call != nil && !call.Refused && now.Sub(call.SentAt.Time) < wavePatience
	begun := slices.DeleteFunc(slices.Clone(progress.Disrupted), func(id string) bool {
		node, _ := state.Node(id)
		awaited := mayShow && id == progress.CallNode
		return node.Status != storage.NodeOffline && node.Status != storage.NodeInShutdown && !awaited
	})
	if len(begun) == 0 {
		return slices.Clone(progress.Disrupted)
	}
	return begun
}
