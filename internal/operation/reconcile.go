package operation

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

// Reconcile is the whole reconcile of an operation. It cleans up after one that is finished or gone, and passes any other to work,
// which begins it and runs its action. It then writes the outcome.
func Reconcile[O kinds.Operation](
	ctx context.Context, env deps.Env, key client.ObjectKey, work func(context.Context, *Runner, O) error,
) (reconcile.Result, error) {
	var none O
	kind := kinds.Of(none)
	op := kind.New()
	err := env.Client.Get(ctx, key, op)
	if err == nil && !op.Ops().Phase.Final() {
		// A stale copy could hide a call that was already sent.
		op = kind.New()
		err = env.Live.Get(ctx, key, op)
	}
	switch {
	case apierrors.IsNotFound(err):
		return status.Result(0, unlock(ctx, env.Client, kind, key))
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("reading the operation: %w", err)
	case op.Ops().Phase.Final():
		return status.Result(0, cleanUp(ctx, env, kind, op))
	}
	if err := disruption.RejectEarlyOverride(ctx, env.Client, op); err != nil {
		return reconcile.Result{}, err
	}
	r := newRunner(env, op)
	// One that is running must finish, or undo its work.
	if err := FailIfRestored(op); err != nil && op.Ops().Phase != v1alpha1.OpsRunning {
		return r.finish(ctx, err)
	}
	if _, known := kind.Actions[op.Action()]; !known {
		// The CRD of a later version has let it in.
		return r.finish(ctx, status.Failed("spec.action: %q is unknown to this version of Ballast, so nothing was done; "+
			"upgrade the operator, then create the request again", op.Action()))
	}
	typed, _ := op.(O)
	return r.finish(ctx, work(ctx, r, typed))
}

// cleanUp lets go of all that a finished operation holds. The operation itself is never deleted.
func cleanUp(ctx context.Context, env deps.Env, kind *kinds.Kind, op kinds.Operation) error {
	env.Observer.Release(string(op.GetUID()))
	env.Observer.Forget(client.ObjectKeyFromObject(PlaceholderCluster(op.GetNamespace(), op.Ops().ClusterUUID)))
	if err := unlock(ctx, env.Client, kind, client.ObjectKeyFromObject(op)); err != nil {
		return err
	}
	return status.SetFinalizer(ctx, env.Client, op, kind.Finalizer, false)
}

// finish puts the outcome of the work into the operation's own fields, and leaves the rest to the status writer.
func (r *Runner) finish(ctx context.Context, err error) (reconcile.Result, error) {
	ops := r.op.Ops()
	if failure, failed := status.AsFailure(err); failed {
		r.end(v1alpha1.OpsFailed, failure.Message)
		r.Notify(status.Event{Warning: true, Reason: v1alpha1.EventOpsFailed, Message: failure.Message})
	} else if wait, waiting := status.AsWait(err); waiting {
		err = wait.StalledIf(ops.Phase == v1alpha1.OpsPending && time.Since(r.op.GetCreationTimestamp().Time) > r.env.Timing.Stall)
		ops.Message, ops.Blockers = wait.Error(), wait.Blockers
		r.writer.RequeueAfter(r.env.Timing.NextReconcile(ops.Call))
		if left, limited := r.timeLeft(); limited {
			r.writer.RequeueAfter(left)
		}
	} else if err != nil {
		// The work broke off halfway, so only the error is reported, on the operation as it is stored.
		stored := r.writer.Saved()
		writer := status.NewWriter(r.env.StatusConfig(), stored)
		takePlaceInLine(stored)
		return writer.Finish(ctx, err)
	}
	ops.Triggered = ops.Call != nil
	return r.writer.Finish(ctx, err)
}
