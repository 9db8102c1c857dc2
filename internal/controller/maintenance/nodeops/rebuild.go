package nodeops

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
)

// yieldToRebuild fails an operation whose claim has been refused for a rebuild that waits for this very node to be resumed.
// The resume needs the node's lock, which the operation would hold for ever.
func (o *nodeOperation) yieldToRebuild(ctx context.Context) error {
	answer := o.seq.Answer()
	refused := !answer.Granted && answer.Intent != v1alpha1.IntentStart && len(answer.Blockers) > 0
	if override, _ := o.seq.Override(); !refused || override != nil {
		return nil
	}
	if state, node, listed := o.cached(ctx); !listed || !safety.HoldsUpRebuild(state, node) {
		return nil
	}
	return status.Failed("the node is suspended, and the rebuild of a device waits for it, which a shutdown would " +
		"cancel for good; resume the node, and then create this request again")
}
