package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// dryRun puts claims to a copy of the ledger, each while those before it hold their grants.
type dryRun struct {
	*draft
	state        *storage.State
	in           ledger.Input
	start, after v1alpha1.Budget
	// crowded are the claims that only the others of the dry run stand against.
	crowded []string
}

func (w *clusterView) newDryRun(d *draft) *dryRun {
	return &dryRun{draft: d, state: w.state, in: w.input(), start: w.cluster.Status.Budget, after: w.cluster.Status.Budget}
}

// claim tries the claim of an operation on the named node.
func (r *dryRun) claim(name string, claim v1alpha1.ClaimStatus) {
	r.try(name, func(budget v1alpha1.Budget) (v1alpha1.Budget, v1alpha1.ClaimStatus) {
		return ledger.DryRun(budget, claim, r.state, r.in)
	})
}

// try adds to the plan what ask would be answered. A grant stays in the copy of the ledger, for those that follow.
func (r *dryRun) try(name string, ask func(v1alpha1.Budget) (v1alpha1.Budget, v1alpha1.ClaimStatus)) {
	after, answer := ask(r.after)
	// Without cluster state, an overridden drain is released with its storage running.
	if answer.Overridden && r.state == nil {
		answer.Blockers = nil
	}
	r.block(name, answer.Blockers...)
	if !answer.Granted {
		if _, alone := ask(r.start); alone.Granted {
			r.crowded = append(r.crowded, name)
		}
		return
	}
	r.after = after
	if !answer.Overridden {
		return
	}
	var waived []string
	for _, record := range after.Overrides {
		if record.Holder == answer.Holder {
			waived = record.Waived
		}
	}
	r.Warnings = append(r.Warnings, fmt.Sprintf("only its override lets %s go, until %s, in spite of: %s",
		name, answer.Override.Until.UTC().Format(time.RFC3339), strings.Join(waived, " | ")))
}

func (r *dryRun) end() {
	if len(r.crowded) > 0 {
		r.note("%s could go alone, but not together with the rest; if you ask for all at once, Ballast takes them in turn", prose.List(r.crowded))
	}
}

func (w *clusterView) planDrain(ctx context.Context, d *draft, names []string) error {
	protection, err := disruption.ReadProtection(ctx, w.Client, w.cluster.Namespace)
	if err != nil {
		return err
	}
	r, unheard := w.newDryRun(d), w.webhookBlockers(ctx)
	var nodes []string
	for _, name := range names {
		// Only cluster state tells what runs on a worker, and whether that is down already.
		unknown := w.state == nil && !w.overridden(ctx, name)
		if unknown {
			d.block(name, ledger.NoState(w.readError))
		}
		switch i := slices.IndexFunc(w.workers, func(worker topology.Worker) bool { return worker.Name == name }); {
		case i >= 0:
			d.block(name, protection.Conflicts(name)...)
			if !disruption.Released(w.cluster, name) {
				d.block(name, unheard...)
			}
			w.drain(r, w.workers[i])
			nodes = append(nodes, w.workers[i].Nodes...)
		case !unknown:
			d.note("%s has no storage node of this cluster, so it is never held", name)
		}
	}
	r.end()
	return w.failOver(ctx, d, nodes)
}

// webhookBlockers has a blocker if Ballast is known not to hear of evictions.
func (w *clusterView) webhookBlockers(ctx context.Context) []string {
	if reachable, err := disruption.ProbeWebhook(ctx, w.Client, w.Namespace); err == nil && !reachable {
		return []string{disruption.WebhookUnreachable}
	}
	return nil
}

// overridden reports whether the worker is known to bear an override that is valid now.
func (w *clusterView) overridden(ctx context.Context, worker string) bool {
	var node corev1.Node
	if w.Client.Get(ctx, types.NamespacedName{Name: worker}, &node) != nil {
		return false
	}
	override, invalid := disruption.OverrideIn(node.Annotations, time.Now())
	return invalid == nil && override != nil
}

func (w *clusterView) drain(r *dryRun, worker topology.Worker) {
	if disruption.Released(w.cluster, worker.Name) {
		r.note("%s has been released already", worker.Name)
		return
	}
	var override *v1alpha1.Override
	if !worker.AlreadyDown(w.state) {
		var invalid error
		if override, invalid = disruption.OverrideIn(worker.Node.Annotations, r.in.Now); invalid != nil {
			r.note("on %s, %v", worker.Name, invalid)
		}
	} else if disruption.BeingRemoved(worker, r.start) == "" {
		r.note("the storage on %s is down already, so draining it costs nothing more", worker.Name)
	}
	r.try(worker.Name, func(budget v1alpha1.Budget) (v1alpha1.Budget, v1alpha1.ClaimStatus) {
		return disruption.JudgeWorker(worker, override, budget, r.state, r.in)
	})
}

func (w *clusterView) planRestart(ctx context.Context, d *draft, ids []string, force bool) error {
	locks, err := w.readLocks(ctx)
	if err != nil {
		return err
	}
	r := w.newDryRun(d)
	var nodes []string
	for _, id := range ids {
		node, err := w.node(id)
		if err != nil {
			return err
		}
		if node.Status == storage.NodeRemoved {
			d.block(w.name(node.ID), fmt.Sprintf("%s has been removed from the cluster", node))
			continue
		}
		d.block(w.name(node.ID), locks.on(node.ID)...)
		if err := w.restart(ctx, r, node, force); err != nil {
			return err
		}
		nodes = append(nodes, node.ID)
	}
	r.end()
	return w.failOver(ctx, d, nodes)
}

func (w *clusterView) restart(ctx context.Context, r *dryRun, node storage.Node, force bool) error {
	name := w.name(node.ID)
	holder := planned(v1alpha1.ActionRestart, name)
	unfit, err := nodepower.CheckWorker(ctx, w.Claimant(w.cluster, holder, nil), w.workerOf[node.ID])
	if err != nil {
		return err
	}
	r.block(name, unfit...)
	if node.Status == storage.NodeOffline {
		blockers := nodepower.CheckStart(w.state, node, false)
		r.block(name, blockers...)
		if len(blockers) == 0 {
			r.note("%s is offline, so it only needs to be started", name)
		}
		return nil
	}
	if blockers := nodepower.CheckStop(node, force); len(blockers) > 0 {
		r.block(name, blockers...)
		return nil
	}
	claim := v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: []string{node.ID}, Force: force}
	r.claim(name, v1alpha1.ClaimStatus{Holder: holder, Claim: claim})
	return nil
}

// planned stands in the ledger for an operation that does not exist yet.
func planned(action v1alpha1.NodeAction, node string) v1alpha1.Holder {
	return v1alpha1.Holder{Kind: string(action), Name: node, UID: types.UID("planned/" + node)}
}

// failOver lists who would serve the nodes' volumes while they are down.
func (w *clusterView) failOver(ctx context.Context, d *draft, nodes []string) error {
	if w.state == nil || len(nodes) == 0 {
		return nil
	}
	outage := w.spent()
	before := safety.StandingOf(w.state, outage)
	outage.Nodes = nodes
	after := safety.StandingOf(w.state, outage)
	if len(d.Blockers) == 0 {
		d.Warnings = append(d.Warnings, safety.Warnings(w.state, nodes)...)
		d.note("meanwhile the cluster can lose %s", safety.MoreHosts(after.Hosts()))
	}
	// A volume whose primary is down already is affected if this takes its last standby.
	vols := w.state.VolumesWhere(func(v storage.Volume) bool {
		cutOff := before.Paths(v) > 0 && after.Paths(v) == 0
		return !v.Deleting && (slices.Contains(nodes, v.NodeID) || cutOff)
	})
	bindings, err := volumes.Bindings(ctx, w.Client, vols)
	for _, v := range vols {
		entry := v1alpha1.PlannedVolume{
			Name:      cmp.Or(bindings[v.ID].PVC, v.Name),
			SizeBytes: v.Size,
			From:      w.name(v.NodeID),
			Fate:      v1alpha1.FateCutOff,
		}
		if standby := after.Standby(v); standby != "" {
			entry.Fate, entry.To = v1alpha1.FateFailOver, w.name(standby)
		}
		d.Volumes = append(d.Volumes, entry)
	}
	return err
}
