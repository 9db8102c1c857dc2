package clusterops

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	// wavePatience is how long stopped nodes wait for the next of their wave to go down. It allows for a check of paths and a shutdown.
	wavePatience = 2 * time.Minute
	// shutdownLapse is how long a shutdown that the backend may have accepted is given to show, before its node leaves the wave.
	shutdownLapse = 2 * time.Minute
)

// shortenWave gives up on the rest of a wave that cannot go on, so that what is down comes back first. The rest may be waiting for just
// that. A later wave takes it.
func (o *clusterOperation) shortenWave(ctx context.Context) error {
	st, rolling := &o.op.Status, o.op.Status.NodeRollingRestartStatus
	if st.Claim == nil || len(rolling.CurrentNodes) < 2 {
		return nil
	}
	fit, err := o.withoutUnfitWorkers(ctx, rolling.CurrentNodes)
	if err != nil {
		return err
	}
	if len(fit) == len(rolling.CurrentNodes) && !o.waveIsStuck() {
		return nil
	}
	state, err := o.seq.Recent(ctx)
	if err != nil {
		return err
	}
	kept := shortenedWave(state, fit, st.Disrupted)
	if !slices.Contains(kept, st.CallNode) && shutdownMayShow(st.Call, time.Now()) {
		// Waiting here also keeps the request from being repeated, without which it would never lapse.
		o.seq.AwaitNode(st.CallNode)
		return status.Progressing("%s has not shut down; the stopped nodes start again once that request has lapsed", state.NodeName(st.CallNode))
	}
	if len(kept) < len(rolling.CurrentNodes) {
		log.FromContext(ctx).Info("Cutting the wave short, since the rest of it cannot be stopped", "wave", rolling.CurrentNodes, "kept", kept)
	}
	rolling.CurrentNodes = kept
	return nil
}

// withoutUnfitWorkers leaves out the nodes that the wave has not touched and that could not start on their workers. The others would
// wait for those workers.
func (o *clusterOperation) withoutUnfitWorkers(ctx context.Context, wave []string) ([]string, error) {
	if len(o.op.Status.Disrupted) == 0 {
		return wave, nil // It has only just been chosen, among the fit workers.
	}
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, nil)
	if err != nil {
		return nil, err
	}
	fit := slices.Clone(wave)
	for _, worker := range workers {
		untouchedHere := func(id string) bool {
			return slices.Contains(worker.Nodes, id) && !slices.Contains(o.op.Status.Disrupted, id)
		}
		if !slices.ContainsFunc(wave, untouchedHere) {
			continue
		}
		blockers, err := nodepower.CheckWorker(ctx, o.seq.Claimant, worker.Name)
		if err != nil {
			return nil, err
		}
		if len(blockers) > 0 {
			fit = slices.DeleteFunc(fit, untouchedHere)
		}
	}
	return fit, nil
}

// waveIsStuck reports whether the wave has begun and then lost its grant, or is overdue.
func (o *clusterOperation) waveIsStuck() bool {
	st := &o.op.Status
	if len(st.Disrupted) > 0 && o.seq.Queued() {
		return true
	}
	// Time that the step spent before it asked for a grant does not count.
	begun := slices.MaxFunc([]time.Time{st.StepStartedAt.Time, st.Claim.Since.Time}, time.Time.Compare)
	return waveOverdue(o.seq.Cluster.Status.Budget.Charges, st.NodeRollingRestartStatus.CurrentNodes, begun, time.Now())
}

// waveOverdue reports whether some of a wave's nodes are out of service, and no other has followed within wavePatience.
func waveOverdue(charges []v1alpha1.Charge, wave []string, begun, now time.Time) bool {
	last, anyDown := begun, false
	for _, charge := range charges {
		if !slices.Contains(wave, charge.Node) || charge.DownSince == nil {
			continue
		}
		anyDown = true
		if charge.DownSince.After(last) {
			last = charge.DownSince.Time
		}
	}
	return anyDown && now.Sub(last) > wavePatience
}

// shortenedWave returns the nodes of a wave that are stopped or stopping, whoever stopped them. If none is, nobody waits, and the wave
// keeps those that it has asked to stop, or else all.
func shortenedWave(state *storage.State, wave, disrupted []string) []string {
	stopped := slices.DeleteFunc(slices.Clone(wave), func(id string) bool {
		node, _ := state.Node(id)
		return node.Status != storage.NodeOffline && node.Status != storage.NodeInShutdown
	})
	switch {
	case len(stopped) > 0:
		return stopped
	case len(disrupted) > 0:
		return slices.Clone(disrupted)
	}
	return wave
}

// shutdownMayShow reports whether a request may yet take its node down. A refusal does not take back an attempt that was accepted. It
// allows longer than Timing.InFlight, since a node that goes down after it has left the wave has no grant.
func shutdownMayShow(call *v1alpha1.Call, now time.Time) bool {
	return call != nil && (call.Accepted || !call.Refused) && now.Sub(call.SentAt.Time) < shutdownLapse
}
