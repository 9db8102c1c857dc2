package ledger

import (
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// DryRun puts a claim at the end of the line, unless its holder stands in it already, and answers as Next would. It returns the ledger
// that would result, in which a further claim can be tried. That ledger must never be stored. DryRun ignores the input's requests and
// migrations.
func DryRun(last v1alpha1.Budget, claim v1alpha1.ClaimStatus, state *storage.State, in Input) (v1alpha1.Budget, v1alpha1.ClaimStatus) {
	next := last
	next.Claims = slices.Clone(last.Claims)
	i := slices.IndexFunc(next.Claims, func(c v1alpha1.ClaimStatus) bool { return c.Holder == claim.Holder })
	if i < 0 {
		i, next.Claims = len(next.Claims), append(next.Claims, claim)
	} else if next.Claims[i].Intent != claim.Intent {
		next.Claims[i] = claim
	}
	next.Claims[i].Override, next.Claims[i].Blockers = claim.Override, nil
	if state != nil {
		next.Charges = Charges(last, state, in.Sync)
	}
	for j := range next.Claims {
		// Answering a claim that is granted already changes nothing for the others.
		if j == i || !next.Claims[j].Granted {
			grant(&next, j, state, in)
		}
	}
	return next, next.Claims[i]
}

// Spent returns what the ledger adds to a cluster state: who is granted, resyncing and connected.
func Spent(budget v1alpha1.Budget, state *storage.State, sync safety.Sync) safety.Outage {
	budget.Charges = Charges(budget, state, sync)
	return outageOf(budget, v1alpha1.ClaimStatus{}, state)
}
