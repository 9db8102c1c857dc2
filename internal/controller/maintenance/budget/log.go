package budget

import (
	"slices"

	"github.com/go-logr/logr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
)

// logDecisions logs one line for each decision that lies between two stored ledgers.
func logDecisions(logger logr.Logger, last, next v1alpha1.Budget) {
	for _, claim := range next.Claims {
		old := ledger.Answer(last, claim.Holder.UID, claim.Claim)
		about := logger.WithValues("holder", claim.Holder.String(), "intent", claim.Intent, "nodes", claim.Nodes)
		switch {
		case claim.Granted && !old.Granted:
			about.Info("Granted a claim", "overridden", claim.Overridden, "force", claim.Force, "charged", chargedNodes(next))
		case old.Granted && !claim.Granted:
			about.Info("Revoked a grant", "blockers", claim.Blockers)
		case len(claim.Blockers) > 0 && len(old.Blockers) == 0:
			about.Info("Holding a claim", "granted", claim.Granted, "blockers", claim.Blockers)
		}
		if claim.Turn && !old.Turn {
			about.Info("Gave a claim the turn")
		}
	}
	for _, old := range last.Claims {
		if old.Granted && ledger.Answer(next, old.Holder.UID, old.Claim).Holder != old.Holder {
			logger.Info("A holder released its grant", "holder", old.Holder.String(), "intent", old.Intent, "nodes", old.Nodes)
		}
	}
	if charged := chargedNodes(next); !slices.Equal(charged, chargedNodes(last)) {
		logger.Info("The nodes that are down or not in sync changed", "charged", charged)
	}
	for _, migration := range next.Migrations {
		if !ledger.Admits(last, migration.UID) {
			logger.Info("Admitted a migration", "migration", migration.Name, "source", migration.Source, "target", migration.Target)
		}
	}
}

func chargedNodes(budget v1alpha1.Budget) []string {
	nodes := make([]string, len(budget.Charges))
	for i, charge := range budget.Charges {
		nodes[i] = charge.Node
	}
	return nodes
}
