package ledger

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

const maxPastOutages = 20

// timeOutages begins an outage when a node that was granted a stop is first charged, and ends it
// with the charge. So it causes no write of its own.
func timeOutages(last v1alpha1.Budget, charges []v1alpha1.Charge, state *storage.State) []v1alpha1.Outage {
	now := metav1.NewTime(state.ReadAt).Rfc3339Copy()
	var past, ended, open []v1alpha1.Outage
	for _, outage := range last.Outages {
		switch node, _ := state.Node(outage.Node); {
		case outage.Until != nil:
			past = append(past, outage)
		case charged(charges, outage.Node):
			open = append(open, outage)
		case node.Serving():
			outage.Until = &now
			ended = append(ended, outage)
		}
	}
	for _, claim := range last.Claims {
		for _, node := range claim.Nodes {
			if claim.Granted && claim.Intent == v1alpha1.IntentStop && charged(charges, node) && !charged(last.Charges, node) {
				open = append(open, v1alpha1.Outage{Node: node, Drain: claim.Worker != "", Since: now})
			}
		}
	}
	past = append(past, ended...)
	return append(past[max(len(past)-maxPastOutages, 0):], open...)
}

func charged(charges []v1alpha1.Charge, node string) bool {
	_, found := chargeOf(charges, node)
	return found
}
