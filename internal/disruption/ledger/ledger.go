// Package ledger computes a cluster's safety budget: who holds a grant, whose turn it is to call
// the backend, which nodes are charged, and which migrations may run. It does no I/O.
package ledger

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Request is a claim as its holder states it.
type Request struct {
	v1alpha1.Claim

	Holder v1alpha1.Holder
	// LastCall is when the holder last called the backend for this claim, or zero.
	LastCall time.Time
	// InFlight means that this call may still take effect.
	InFlight bool
}

// Input is what the next ledger depends on, besides the last one and the cluster state.
type Input struct {
	// ReadError says why there is no cluster state, if there is none.
	ReadError error
	Requests  []Request
	// Migrations are the unfinished ones, oldest first.
	Migrations []Migration
	Finished   Finished
	Rules
	// Now tells whether overrides have expired.
	Now time.Time
}

// Next returns the ledger that follows the given one, and how soon time alone will change it, or zero. It is the only way to a new
// grant. fresh holds no state if the backend could not be read.
func Next(last v1alpha1.Budget, fresh storage.Fresh, in Input) (v1alpha1.Budget, time.Duration) {
	return advance(last, fresh.State, in)
}

// Need is how new the facts must be that a change of the ledger rests on.
type Need int

const (
	// NeedsCache is for the changes that no safety decision rests on.
	NeedsCache Need = iota
	// NeedsNodes is for the end of a grant. The claims must come from the API server, and the nodes be read after them, so that a
	// node which the holder took down is charged.
	NeedsNodes
	// NeedsFresh is for what only Next may do.
	NeedsFresh
)

// Refresh is Next on facts that are as new as have says. If the change needs newer ones, it returns no ledger.
func Refresh(last v1alpha1.Budget, state *storage.State, in Input, have Need) (next v1alpha1.Budget, recheck time.Duration, need Need) {
	next, recheck = advance(last, state, in)
	if need = needOf(last, next, state, in.Finished); need > min(have, NeedsNodes) {
		return v1alpha1.Budget{}, 0, need
	}
	return next, recheck, need
}

// Overtaken reports whether time alone has changed a charge since the state was read. Only a new read may show that.
func Overtaken(last v1alpha1.Budget, state *storage.State, in Input) bool {
	_, recheck := track(last, state, in.Sync)
	return recheck > 0 && in.Now.Sub(state.ReadAt) >= recheck
}

// needOf demands fresh state for a change that gives a grant, lets a shutdown be sent, or frees the place of a migration that is
// not known to have finished.
func needOf(last, next v1alpha1.Budget, state *storage.State, finished Finished) Need {
	for _, claim := range next.Claims {
		old := Answer(last, claim.Holder.UID, claim.Claim)
		gainsTurn := claim.Turn && !old.Turn && !allOffline(state, claim.Nodes)
		if claim.Granted && (!old.Granted || claim.Overridden != old.Overridden || gainsTurn) {
			return NeedsFresh
		}
	}
	for _, m := range last.Migrations {
		if !Admits(next, m.UID) && !finished.has(m.UID) {
			return NeedsFresh
		}
	}
	for _, old := range last.Claims {
		if claim := Answer(next, old.Holder.UID, old.Claim); old.Granted && !claim.Granted {
			return NeedsNodes
		}
	}
	return NeedsCache
}

// allOffline reports whether none of the nodes is left to be shut down.
func allOffline(state *storage.State, nodes []string) bool {
	offline := func(n storage.Node) bool { return n.Status == storage.NodeOffline && slices.Contains(nodes, n.ID) }
	return state != nil && len(nodes) > 0 && len(state.NodesWhere(offline)) == len(nodes)
}

func advance(last v1alpha1.Budget, state *storage.State, in Input) (v1alpha1.Budget, time.Duration) {
	next := v1alpha1.Budget{
		Charges: last.Charges, Routes: last.Routes, Overrides: last.Overrides, ReadAt: last.ReadAt, Realigning: last.Realigning,
		Outages: last.Outages, DevicesOut: last.DevicesOut, UnknownResync: last.UnknownResync, Migrations: kept(last, in.Migrations),
		KnownRebalance: last.KnownRebalance, RebalanceCausedAt: last.RebalanceCausedAt,
	}
	requests := slices.SortedFunc(slices.Values(in.Requests), func(a, b Request) int {
		return cmp.Or(a.Since.Compare(b.Since.Time), cmp.Compare(a.Holder.String(), b.Holder.String()))
	})
	var idle []bool
	for _, request := range requests {
		old := Answer(last, request.Holder.UID, request.Claim)
		claim := v1alpha1.ClaimStatus{Claim: request.Claim, Holder: request.Holder}
		// A grant that rests on an override ends with it, unless it has been acted on.
		if !old.Overridden || overrides(claim, in.Now) || request.InFlight {
			claim.Granted, claim.Overridden = old.Granted, old.Overridden
		}
		next.Claims = append(next.Claims, claim)
		idle = append(idle, !old.Turn && !request.InFlight)
	}

	var recheck time.Duration
	if state != nil {
		next.Charges, recheck = track(last, state, in.Sync)
		next.DevicesOut = devicesOut(last, state)
		next.Outages = timeOutages(last, next.Charges, state)
		next.UnknownResync = unknownResync(last, state)
		revoke(&next, idle, state)
	}
	for i := range next.Claims {
		grant(&next, i, state, in)
	}
	giveTurn(&next, last, requests, state)
	admit(&next, state, in)
	rememberCause(&next, last, state, in.Now)
	return next, recheck
}

// Answer finds the ledger's answer to a claim. It is empty until there is one.
func Answer(budget v1alpha1.Budget, holder types.UID, claim v1alpha1.Claim) v1alpha1.ClaimStatus {
	for _, status := range budget.Claims {
		if status.Holder.UID == holder && status.Intent == claim.Intent && status.Since.Equal(&claim.Since) &&
			slices.Equal(status.Nodes, claim.Nodes) {
			return status
		}
	}
	return v1alpha1.ClaimStatus{}
}

// Holds reports whether a claim occupies the budget, as opposed to waiting for it. A start needs no grant, so it holds unless it is
// queued for the turn.
func Holds(claim v1alpha1.ClaimStatus) bool {
	unqueuedStart := claim.Intent == v1alpha1.IntentStart && len(claim.Blockers) == 0
	return claim.Granted || claim.Turn || unqueuedStart
}

// Engaged reports whether other work must keep clear of a claim. Unlike Holds, it counts a queued start too, because bringing a
// node back goes first.
func Engaged(claim v1alpha1.ClaimStatus) bool {
	return claim.Granted || claim.Intent == v1alpha1.IntentStart
}

// Removing reports whether a removal holds a grant.
func Removing(budget v1alpha1.Budget) bool {
	return slices.ContainsFunc(budget.Claims, func(c v1alpha1.ClaimStatus) bool { return c.Granted && c.Intent == v1alpha1.IntentRemove })
}

// Charges returns what the budget would be charged with in the given state. During a resync of unknown nodes, that is every node.
func Charges(budget v1alpha1.Budget, state *storage.State, sync safety.Sync) []v1alpha1.Charge {
	charges, _ := track(budget, state, sync)
	if unknownResync(budget, state) {
		// Any node may have missed writes before it was first seen out.
		for i := range charges {
			charges[i].Since, charges[i].Idle, charges[i].Resumed = nil, false, false
		}
		for _, node := range state.Members() {
			if !charged(charges, node.ID) {
				charges = append(charges, v1alpha1.Charge{Node: node.ID, Resyncing: true})
			}
		}
	}
	return charges
}

// Recheck says why a holder must not act on its grant at this moment.
func Recheck(budget v1alpha1.Budget, claim v1alpha1.ClaimStatus, state *storage.State, sync safety.Sync) []string {
	budget.Charges, _ = track(budget, state, sync)
	budget.UnknownResync = unknownResync(budget, state)
	claim.Overridden = claim.Overridden && overrides(claim, state.ReadAt)
	return revalidate(budget, claim, state)
}

// Granted returns the nodes that holders other than the given one may take down.
func Granted(budget v1alpha1.Budget, except types.UID) []string {
	var nodes []string
	for _, claim := range budget.Claims {
		if claim.Granted && claim.Holder.UID != except {
			nodes = append(nodes, claim.Nodes...)
		}
	}
	return nodes
}

func track(last v1alpha1.Budget, state *storage.State, sync safety.Sync) ([]v1alpha1.Charge, time.Duration) {
	last.Charges = chargeReturned(last, state)
	old := make([]safety.Charge, len(last.Charges))
	for i, charge := range last.Charges {
		old[i] = safety.Charge{
			Node: charge.Node, Resyncing: charge.Resyncing, CalmSince: timeOf(charge.CalmSince),
			Independent: independent(charge, last.DevicesOut, state, sync),
		}
	}
	tracked, recheck := sync.Track(old, timeOf(last.ReadAt), state)
	var charges []v1alpha1.Charge
	for _, charge := range tracked {
		stored := v1alpha1.Charge{Node: charge.Node, Resyncing: charge.Resyncing}
		date(&stored, last, state)
		if !charge.CalmSince.IsZero() {
			stored.CalmSince = new(metav1.NewMicroTime(charge.CalmSince))
		}
		charges = append(charges, stored)
	}
	return charges, recheck
}

func resyncing(budget v1alpha1.Budget) []string {
	var nodes []string
	for _, charge := range budget.Charges {
		if charge.Resyncing {
			nodes = append(nodes, charge.Node)
		}
	}
	return nodes
}

func timeOf(t *metav1.MicroTime) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}

// Routes returns the recorded routes by node, without the hosts that have been away since, even if
// no poll saw them go.
func Routes(budget v1alpha1.Budget, state *storage.State) map[string]v1alpha1.Route {
	routes := make(map[string]v1alpha1.Route, len(budget.Routes))
	if len(budget.Routes) == 0 {
		return routes
	}
	onHost := make(map[string][]*storage.Node, len(state.Nodes))
	for i := range state.Nodes {
		node := &state.Nodes[i]
		onHost[node.Host] = append(onHost[node.Host], node)
	}
	for _, route := range budget.Routes {
		route.Hosts = slices.DeleteFunc(slices.Clone(route.Hosts), func(host string) bool {
			return slices.ContainsFunc(onHost[host], func(n *storage.Node) bool { return state.OnlineAfter(*n, route.ConfirmedAt.Time) })
		})
		routes[route.Node] = route
	}
	return routes
}
