package ledger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// revoke takes back the grants that have become unsafe while their holders could not act. Such a
// grant could otherwise block the very restart or migration that it waits for.
func revoke(budget *v1alpha1.Budget, idle []bool, state *storage.State) {
	for i := range budget.Claims {
		if claim := &budget.Claims[i]; idle[i] && claim.Granted && !claim.Overridden && claim.Intent == v1alpha1.IntentStop {
			outage := outageOf(*budget, *claim, state)
			outage.ExcuseMigrations = true
			claim.Granted = len(safety.MayStop(state, outage)) == 0
		}
	}
}

// grant answers one claim. Claims are answered oldest first, and one that must wait holds up no later one.
func grant(budget *v1alpha1.Budget, i int, state *storage.State, in Input) {
	claim := &budget.Claims[i]
	var blockers []string
	switch {
	case state == nil:
		blockers = []string{NoState(in.ReadError)}
	case claim.Intent == v1alpha1.IntentStart:
		return
	case !claim.Granted:
		blockers = check(*budget, *claim, state, in.Rules)
		claim.Granted = len(blockers) == 0
	// What has gone wrong since the grant can be overridden too.
	case claim.Intent == v1alpha1.IntentStop && !claim.Overridden && len(budget.Migrations) == 0:
		blockers = revalidate(*budget, *claim, state)
	}
	if len(blockers) > 0 && !claim.Overridden && mayOverride(*budget, *claim, in.Now) {
		override(budget, claim, blockers, in.Now)
	}
	switch {
	case !claim.Granted || state == nil:
		claim.Blockers = blockers
	// A removal revalidates for itself, since its own migrations come between grant and call.
	case claim.Intent != v1alpha1.IntentRemove:
		claim.Blockers = revalidate(*budget, *claim, state)
	}
}

// NoState is the blocker that every claim has while the backend cannot be read.
func NoState(cause error) string {
	return fmt.Sprintf("the backend cannot be read (%v); nothing is granted until it can", cause)
}

// check says why a claim cannot be granted.
func check(budget v1alpha1.Budget, claim v1alpha1.ClaimStatus, state *storage.State, rules Rules) []string {
	blockers := conflicts(budget, claim)
	if budget.Realigning {
		blockers = append(blockers, realigning+"; wait for it")
	}
	if claim.Intent == v1alpha1.IntentStopCluster {
		return blockers
	}
	outage := outageOf(budget, claim, state)
	outage.ExcuseMigrations = len(budget.Migrations) > 0
	for _, nodes := range rules.Drained {
		outage.Drained = append(outage.Drained, nodes...)
	}
	blockers = append(blockers, safety.MayStop(state, outage)...)
	if claim.Worker != "" {
		blockers = append(blockers, rules.workerBlockers(budget, claim, state, outage)...)
	}
	return blockers
}

// Connected maps nodes to the hosts that the users of their volumes are known to hold paths to.
func Connected(budget v1alpha1.Budget, state *storage.State) map[string][]string {
	connected := map[string][]string{}
	for node, route := range Routes(budget, state) {
		connected[node] = route.Hosts
	}
	return connected
}

func outageOf(budget v1alpha1.Budget, claim v1alpha1.ClaimStatus, state *storage.State) safety.Outage {
	return safety.Outage{
		Nodes: claim.Nodes, Force: claim.Force, Removal: claim.Intent == v1alpha1.IntentRemove,
		Granted: Granted(budget, claim.Holder.UID), Resyncing: resyncing(budget), UnknownResync: budget.UnknownResync,
		Connected: Connected(budget, state),
	}
}

// revalidate says why a granted claim must not be acted on yet: migrations are still running, or the safety rules no longer hold.
func revalidate(budget v1alpha1.Budget, claim v1alpha1.ClaimStatus, state *storage.State) []string {
	switch {
	case len(budget.Migrations) > 0:
	// An override cannot make the backend take a shutdown that it would drop.
	case claim.Overridden || claim.Intent == v1alpha1.IntentStopCluster:
		return safety.MigrationBlockers(state)
	default:
		return safety.MayStop(state, outageOf(budget, claim, state))
	}
	names := make([]string, len(budget.Migrations))
	for i, migration := range budget.Migrations {
		names[i] = migration.Name
	}
	return []string{fmt.Sprintf("volume migrations are under way (%s), and no new ones start; wait for them", prose.List(names))}
}

// conflicts keeps two holders off one node, and everybody else away from a removal or a stop of
// the whole cluster.
func conflicts(budget v1alpha1.Budget, claim v1alpha1.ClaimStatus) []string {
	var blockers []string
	for _, other := range budget.Claims {
		shared := slices.ContainsFunc(other.Nodes, func(node string) bool { return slices.Contains(claim.Nodes, node) })
		removal := other.Intent == v1alpha1.IntentRemove || claim.Intent == v1alpha1.IntentRemove
		if other.Holder.UID != claim.Holder.UID && Engaged(other) && (shared || removal) {
			blockers = append(blockers, fmt.Sprintf("%s goes first (%s); wait for it", other.Holder, strings.ToLower(string(other.Intent))))
		}
	}
	return blockers
}

func nodeNames(state *storage.State, ids []string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = state.NodeName(id)
	}
	return prose.List(names)
}
