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
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// rehearsal puts claims to a copy of the ledger, each while those before it hold their grants.
type rehearsal struct {
	*draft
	in           ledger.Input
	start, after v1alpha1.Budget
	// crowded are the claims that only the others of the rehearsal stand against.
	crowded []string
}

func (w *world) rehearse(d *draft) *rehearsal {
	return &rehearsal{draft: d, in: w.input(), start: w.cluster.Status.Budget, after: w.cluster.Status.Budget}
}

func (r *rehearsal) claim(name string, claim v1alpha1.ClaimStatus) {
	after, answer := ledger.Rehearse(r.after, claim, r.in)
	// Without a reading, an overridden drain is released with its storage running.
	if answer.Overridden && r.in.State == nil {
		answer.Blockers = nil
	}
	r.block(name, answer.Blockers...)
	if !answer.Granted {
		if _, alone := ledger.Rehearse(r.start, claim, r.in); alone.Granted {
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
		if record.Holder == claim.Holder {
			waived = record.Waived
		}
	}
	r.Warnings = append(r.Warnings, fmt.Sprintf("only its override lets %s go, until %s, in spite of: %s",
		name, answer.Override.Until.UTC().Format(time.RFC3339), strings.Join(waived, " | ")))
}

func (r *rehearsal) end() {
	if len(r.crowded) > 0 {
		r.note(
			"%s could go alone, but not together with the rest; if you ask for all at once, Ballast takes them in turn",
			prose.List(r.crowded),
		)
	}
}

func (w *world) planDrain(ctx context.Context, d *draft, names []string) error {
	protection, err := disruption.ReadProtection(ctx, w.Client, w.cluster.Namespace)
	if err != nil {
		return err
	}
	r := w.rehearse(d)
	var nodes []string
	for _, name := range names {
		// Only a reading tells what runs on a worker, and whether that is down already.
		unknown := w.state == nil && !w.overridden(ctx, name)
		if unknown {
			d.block(name, ledger.Unreadable(w.readError))
		}
		switch i := slices.IndexFunc(w.workers, func(worker topology.Worker) bool { return worker.Name == name }); {
		case i >= 0:
			d.block(name, protection.Conflicts(name)...)
			w.drain(r, w.workers[i])
			nodes = append(nodes, w.workers[i].Nodes...)
		case !unknown:
			d.note("%s has no storage node of this cluster, so it is never held", name)
		}
	}
	r.end()
	return w.failOver(ctx, d, nodes)
}

// overridden reports whether the worker is known to bear an override that is valid now.
func (w *world) overridden(ctx context.Context, worker string) bool {
	var node corev1.Node
	if w.Client.Get(ctx, types.NamespacedName{Name: worker}, &node) != nil {
		return false
	}
	override, invalid := operation.OverrideIn(node.Annotations, time.Now())
	return invalid == nil && override != nil
}

func (w *world) drain(r *rehearsal, worker topology.Worker) {
	switch removal := disruption.BeingRemoved(worker, w.cluster); {
	case disruption.Released(w.cluster, worker.Name):
		r.note("%s has been released already", worker.Name)
	case removal != "":
		r.block(worker.Name, removal)
	case worker.AlreadyDown(w.state):
		r.note("the storage on %s is down already, so draining it costs nothing more", worker.Name)
	default:
		claim := disruption.DrainClaim(worker)
		var invalid error
		if claim.Override, invalid = operation.OverrideIn(worker.Node.Annotations, r.in.Now); invalid != nil {
			r.note("on %s, %v", worker.Name, invalid)
		}
		r.claim(worker.Name, claim)
	}
}

func (w *world) planRestart(ctx context.Context, d *draft, ids []string, force bool) error {
	locks, err := w.readLocks(ctx)
	if err != nil {
		return err
	}
	r := w.rehearse(d)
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

func (w *world) restart(ctx context.Context, r *rehearsal, node storage.Node, force bool) error {
	name := w.name(node.ID)
	unfit, err := (&operation.Run{Env: w.Env, Cluster: w.cluster}).CannotStartOn(ctx, w.workerOf[node.ID])
	if err != nil {
		return err
	}
	r.block(name, unfit...)
	switch {
	case node.Status == storage.NodeOffline && w.state.Cluster.Status == storage.ClusterInActivation:
		r.block(name, operation.InActivation)
	case node.Status == storage.NodeOffline:
		r.note("%s is offline, so it only needs to be started", name)
	case node.InTransition() || node.Status == storage.NodeInCreation:
		r.block(name, fmt.Sprintf("%s is %s; wait for it", node, node.Status))
	case !force && operation.Ungraceful(node) != "":
		r.block(name, operation.Ungraceful(node))
	default:
		r.claim(name, v1alpha1.ClaimStatus{
			Holder: planned(
				v1alpha1.ActionRestart,
				name,
			),
			Claim: v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: []string{node.ID}, Force: force},
		})
	}
	return nil
}

// planned stands in the ledger for an operation that does not exist yet.
func planned(action v1alpha1.NodeAction, node string) v1alpha1.Holder {
	return v1alpha1.Holder{Kind: string(action), Name: node, UID: types.UID("planned/" + node)}
}

// failOver lists who would serve the nodes' volumes while they are down.
func (w *world) failOver(ctx context.Context, d *draft, nodes []string) error {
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
		return !v.Deleting && (slices.Contains(nodes, v.NodeID) || before.Paths(v) > 0 && after.Paths(v) == 0)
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
