package operation

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// Conclude ends a reconcile whose work returned err: it reports that, saves the status if it
// differs from before, and asks for another pass after the given time, or sooner to retry.
func Conclude(ctx context.Context, env deps.Env, obj, before status.Object, after time.Duration, err error) (reconcile.Result, error) {
	retry, unexplained := status.Report(obj, err)
	if retry && (after == 0 || env.Timing.Retry < after) {
		after = env.Timing.Retry
	}
	if err := status.SaveStatus(ctx, env.Client, obj, before); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	status.AnnounceChange(env.Events, before, obj)
	return status.Result(after, unexplained)
}

// Finalize ends the reconcile of a deleted object. It lets the object go unless err holds it.
func Finalize(ctx context.Context, env deps.Env, obj, before status.Object, finalizer string, err error) (reconcile.Result, error) {
	if err != nil {
		return Conclude(ctx, env, obj, before, 0, err)
	}
	return status.Result(0, status.SetFinalizer(ctx, env.Client, obj, finalizer, false))
}
