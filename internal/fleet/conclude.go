package fleet

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/operation"
)

// Conclude ends a reconcile whose work returned err: it reports that, saves the status if it
// differs from before, and asks for another pass after the given time, or sooner to retry.
func Conclude(ctx context.Context, env operation.Env, obj, before operation.Object, after time.Duration, err error) (reconcile.Result, error) {
	retry, unexplained := Report(obj, err)
	if retry && (after == 0 || env.Timing.Retry < after) {
		after = env.Timing.Retry
	}
	if err := operation.SaveStatus(ctx, env.Client, obj, before); err != nil {
		return operation.Result(0, client.IgnoreNotFound(err))
	}
	Announce(env.Events, obj, before)
	return operation.Result(after, unexplained)
}

// Finalize ends the reconcile of a deleted object. It lets the object go unless err holds it.
func Finalize(ctx context.Context, env operation.Env, obj, before operation.Object, finalizer string, err error) (reconcile.Result, error) {
	if err != nil {
		return Conclude(ctx, env, obj, before, 0, err)
	}
	return operation.Result(0, operation.SetFinalizer(ctx, env.Client, obj, finalizer, false))
}
