package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/machines"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/requester"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// standingHook is the value of both hooks until a deletion begins. From then on they say what it waits for.
const standingHook = "Ballast holds this machine while it has storage"

// keepHooks puts hooks on a storage worker's Machine, and takes each off when its part of the deletion is safe. It puts none back on
// a Machine that is being deleted, so that a person can take them off too.
func (s *scope) keepHooks(ctx context.Context, machine machines.Machine) error {
	switch {
	case !s.hasStorage(machine.Worker):
		return s.setHooks(ctx, machine, machines.Hooks{})
	case !machine.Deleting:
		return machine.SetHooks(ctx, s.Machines, machines.Hooks{PreDrain: standingHook, PreTerminate: standingHook})
	}
	hooks := machine.Hooks
	switch wait := s.drainBlocker(machine.Worker); {
	case hooks.PreDrain != "":
		hooks.PreDrain = wait
	case hooks.PreTerminate == "" || !machine.Drained:
	case wait != "":
		hooks.PreTerminate = wait
	default:
		var err error
		if hooks.PreTerminate, err = s.terminationBlocker(ctx, machine.Worker); err != nil {
			return err
		}
	}
	return s.setHooks(ctx, machine, hooks)
}

// setHooks also tells of the change on the worker's Node.
func (s *scope) setHooks(ctx context.Context, machine machines.Machine, hooks machines.Hooks) error {
	if err := machine.SetHooks(ctx, s.Machines, hooks); err != nil || hooks == machine.Hooks || !machine.Deleting {
		return err
	}
	event := status.Event{
		Reason:  v1alpha1.EventMachineHeld,
		Message: "the machine's deletion is held: " + cmp.Or(hooks.PreDrain, hooks.PreTerminate),
	}
	switch {
	case hooks == machines.Hooks{}:
		event = status.Event{Reason: v1alpha1.EventMachineReleased, Message: "the machine may be destroyed"}
	case hooks.PreDrain == "" && machine.Hooks.PreDrain != "":
		event = status.Event{Reason: v1alpha1.EventMachineReleased, Message: "the machine may be drained, under the safety budget"}
	}
	log.FromContext(ctx).Info("Changed a Machine's hooks", "worker", machine.Worker, "message", event.Message)
	if worker := s.workers[machine.Worker]; worker != nil {
		s.Events.Emit(event, worker)
	}
	return nil
}

// drainBlocker says why the machine must stay as it is, or returns "". It may go ahead of its storage only where waiting would not
// help: a spare may come only once it has gone, and only its end can prove that a silent one is off.
func (s *scope) drainBlocker(name string) string {
	if len(s.storage[name]) == 0 {
		return "the worker is still in simplyblock's storage plane; if this lasts, apply its StorageCluster and StorageNodeSet again"
	}
	for _, share := range s.storage[name] {
		replacements := share.cluster.Status.Replacements
		i := slices.IndexFunc(replacements, func(r v1alpha1.WorkerReplacement) bool { return r.Worker == name })
		switch {
		case !slices.ContainsFunc(s.sets, func(set v1alpha1.StorageNodeSet) bool {
			return set.Namespace == share.cluster.Namespace && set.Name == share.worker.Set && set.Spec.Replacement != nil
		}):
			return "nothing would take over its storage; set replacement.workerSelector in its StorageNodeSet, or relocate or remove its nodes"
		case i < 0:
			return "its replacement is about to begin"
		case replacements[i].Phase != v1alpha1.ReplacementAwaitingSpare && replacements[i].Phase != v1alpha1.ReplacementUnconfirmed:
			return replacements[i].Message
		}
	}
	return ""
}

// terminationBlocker says why the machine's disks must not be destroyed yet, or returns "". It decides on fresh state.
func (s *scope) terminationBlocker(ctx context.Context, name string) (string, error) {
	for _, share := range s.storage[name] {
		cluster := &v1alpha1.StorageCluster{}
		if err := s.Live.Get(ctx, client.ObjectKeyFromObject(share.cluster), cluster); err != nil {
			return "", fmt.Errorf("reading the safety budget: %w", err)
		}
		fresh, err := s.Observer.Fresh(ctx, cluster, observer.Everything)
		if err != nil {
			return ledger.NoState(err), nil
		}
		state, worker := fresh.State, share.worker
		mayLapse := worker.Node != nil && !disruption.AskedUntil(worker.Node).IsZero()
		if len(worker.Serving(state)) > 0 || !disruption.Evictable(worker, cluster, state) || mayLapse {
			// Cluster API may have skipped its drain, or given up on it. A request that lapses would start the storage again.
			message := "its storage has yet to be stopped"
			if drain := disruption.DrainOf(cluster, name); drain != nil {
				message += ": " + drain.Message
			}
			return message, disruption.AskFor(ctx, s.Client, worker.Node, s.Notary.Signs(ctx, requester.Release, "deletion of the Machine of "+name))
		}
		// A second parity allows a second outage, but is no reason to destroy good disks while others may be gone for good.
		if down := state.NodesWhere(func(n storage.Node) bool { return n.WorkerDown }); len(down) > 0 && !worker.Dead(state) {
			return fmt.Sprintf("the worker of %s is not Ready, or is gone; it must be back or replaced first", prose.Names(down)), nil
		}
		charges := ledger.Charges(cluster.Status.Budget, state, s.Timing.Sync())
		for _, node := range worker.Nodes {
			stale := ledger.Stale(charges, ledger.DownSince(charges, node), s.Timing.Sync())
			if risk := safety.MayWriteOff(state, safety.WriteOff{Node: node, Siblings: worker.Nodes, Stale: stale}); risk != "" {
				return risk + "; bring the workers back", nil
			}
		}
	}
	return "", nil
}
