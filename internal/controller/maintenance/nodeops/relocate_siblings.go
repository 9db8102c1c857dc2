package nodeops

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

func (r relocation) awaitSiblings(ctx context.Context, state *storage.State, node storage.Node) error {
	s, err := r.readScope(ctx, r.env.Client)
	if err != nil {
		return err
	}
	if blockers := s.siblingBlockers(state, node); len(blockers) > 0 {
		return r.waitWithoutClaim("waiting for the worker's other nodes", blockers...)
	}
	return nil
}

// siblingBlockers has the nodes of a worker leave one by one. The budget would let them stop
// together, as one host, but they would be two as soon as the first had moved.
func (s relocationScope) siblingBlockers(state *storage.State, node storage.Node) []string {
	stopped := func(op *v1alpha1.StorageNodeOps) bool { return len(op.Status.Disrupted) > 0 }
	var blockers []string
	for _, peer := range state.Members() {
		if peer.Host != node.Host || peer.ID == node.ID {
			continue
		}
		i := slices.IndexFunc(s.relocations, func(move topology.Relocation) bool { return move.Op.Status.NodeUUID == peer.ID })
		switch {
		case i >= 0 && goesFirst(s.relocations[i].Op, s.Op, stopped):
			blockers = append(blockers, fmt.Sprintf("StorageNodeOps/%s goes first; wait for it", s.relocations[i].Op.Name))
		case !peer.Serving():
			blockers = append(blockers, fmt.Sprintf("%s is %s, so two hosts would be out after the move; restart it, "+
				"or relocate it first", peer, peer.Status))
		}
	}
	return blockers
}

// awaitConsent holds a restart that would itself cause an outage, until a person overrides that.
func (r relocation) awaitConsent(ctx context.Context, state *storage.State) error {
	blockers := safety.MayRelocate(state, r.op.Status.NodeUUID, r.record().TargetIP)
	if len(blockers) == 0 {
		return nil
	}
	override, invalid := r.seq.Override()
	if override != nil {
		r.keepWarning(disruption.OverrideEvent(v1alpha1.OverrideRecord{Override: *override, Holder: r.seq.Holder, Waived: blockers}).Message)
		return r.seq.UseOverride(ctx, *override, blockers...)
	}
	blockers[0] += "; bring the worker back, or ask to relocate each of its nodes and accept the outage with annotation " +
		v1alpha1.AnnotationOverrideUntil
	if invalid != nil {
		blockers = append(blockers, invalid.Error())
	}
	return r.waitWithoutClaim("cannot move the node safely", blockers...)
}
