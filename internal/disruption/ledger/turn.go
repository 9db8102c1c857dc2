package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// giveTurn lets one claim call the backend, which drops a shutdown or restart that overlaps another.
func giveTurn(budget *v1alpha1.Budget, last v1alpha1.Budget, requests []Request, state *storage.State) {
	var waiting []int
	holder := -1
	for i, claim := range budget.Claims {
		old := Answer(last, claim.Holder.UID, claim.Claim)
		able := canCall(claim, state)
		if able {
			waiting = append(waiting, i)
		}
		if old.Turn && (requests[i].InFlight || able && requests[i].LastCall.IsZero()) {
			holder = i
		}
	}
	var blocker string
	if holder < 0 && len(waiting) > 0 {
		if busy := state.NodesWhere(storage.Node.InTransition); len(busy) > 0 {
			blocker = fmt.Sprintf("the backend stops or starts one node at a time, and is busy with %s; wait for it", prose.Names(busy))
		} else {
			// Starts go first, but a call that keeps failing goes last.
			holder = slices.MinFunc(waiting, func(a, b int) int {
				return cmp.Or(requests[a].LastCall.Compare(requests[b].LastCall), cmp.Compare(requests[a].Intent, requests[b].Intent))
			})
		}
	}
	if holder >= 0 {
		budget.Claims[holder].Turn = true
		blocker = fmt.Sprintf("the backend stops or starts one node at a time, and it is the turn of %s; wait for it",
			budget.Claims[holder].Holder)
	}
	for _, i := range waiting {
		if i != holder {
			budget.Claims[i].Blockers = []string{blocker}
		}
	}
}

func canCall(claim v1alpha1.ClaimStatus, state *storage.State) bool {
	if len(claim.Blockers) > 0 {
		return false
	}
	if claim.Intent == v1alpha1.IntentStart {
		return len(state.NodesWhere(func(n storage.Node) bool {
			return (n.Status == storage.NodeOffline || claim.Force && n.Dead()) && slices.Contains(claim.Nodes, n.ID)
		})) > 0
	}
	return claim.Intent != v1alpha1.IntentRemove && claim.Granted
}
