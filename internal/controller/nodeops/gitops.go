package nodeops

import (
	"context"
	"fmt"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
)

// skipFulfilled ends a request that a GitOps tool has created again after it was carried out.
func (p *pass) skipFulfilled() bool {
	earlier, ok := operation.Fulfilled(p.node.Status.FulfilledRequests, p.op, string(p.op.Spec.Action))
	if !ok {
		return false
	}
	message := fmt.Sprintf("not repeated: this request comes from Git and was carried out at %s; give it a new name to run it again",
		earlier.CompletedAt.UTC().Format(time.RFC3339))
	p.finish(v1alpha1.OpsSucceeded, message)
	operation.MarkReady(p.op, v1alpha1.EventOpsAlreadyDone, message)
	p.notify(operation.Event{Reason: v1alpha1.EventOpsAlreadyDone, Message: message})
	return true
}

func (p *pass) rememberFulfilled(ctx context.Context) error {
	if p.node == nil {
		return nil
	}
	before := p.node.DeepCopy()
	p.node.Status.FulfilledRequests = operation.Fulfil(p.node.Status.FulfilledRequests, p.op, string(p.op.Spec.Action))
	return operation.SaveStatus(ctx, p.Client, p.node, before)
}
