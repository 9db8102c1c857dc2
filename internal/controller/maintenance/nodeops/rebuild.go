package nodeops

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// yieldingToRebuild makes the steps that wait for a grant fail, instead of waiting for a rebuild that waits for this very node
// to be resumed. The resume needs the node's lock, which the operation would hold for ever.
func (o *nodeOperation) yieldingToRebuild(action operation.Action) operation.Action {
	for _, name := range []string{kinds.Stopping, kinds.Validating, kinds.Migrating} {
		if step, has := action.Steps[name]; has {
			action.Steps[name] = func(ctx context.Context) error {
				if o.holdsUpRebuild(ctx) {
					return status.Failed("the node is suspended, and the rebuild of a device waits for it, which a shutdown would " +
						"cancel for good; resume the node, and then create this request again")
				}
				return step(ctx)
			}
		}
	}
	return action
}

// holdsUpRebuild reports whether the budget has refused to stop the node, which is suspended, during a rebuild.
func (o *nodeOperation) holdsUpRebuild(ctx context.Context) bool {
	answer := o.seq.Answer()
	refused := !answer.Granted && answer.Intent != v1alpha1.IntentStart && len(answer.Blockers) > 0
	if override, _ := o.seq.Override(); !refused || override != nil {
		return false
	}
	state, node, listed := o.cached(ctx)
	return listed && node.Status == storage.NodeSuspended && node.Serving() && len(safety.RebuildBlockers(state)) > 0
}
