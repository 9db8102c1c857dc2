package operation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

// Lock takes the lock of the Target, unless another operation on it comes first. onTarget tells which of the kind's operations are on
// it. The order of operations is what excludes; the target's activeOpsRef shows the outcome, and its optimistic lock decides a race.
func (r *Runner) Lock(ctx context.Context, onTarget func(kinds.Operation) bool) error {
	kind := kinds.Of(r.op)
	// The cache is enough to keep waiting, but not to go ahead.
	for _, from := range []client.Reader{r.env.Client, r.env.Live} {
		ops, err := kind.Operations(ctx, from, client.InNamespace(r.op.GetNamespace()), kinds.Unfinished)
		if err != nil {
			return err
		}
		rivals := slices.DeleteFunc(ops, func(op kinds.Operation) bool { return !onTarget(op) })
		if first := ahead(r.op, rivals); first != nil {
			return status.Blocked("waiting for the "+kind.TargetNoun+"'s lock", ComesFirst(first))
		}
	}
	// The finalizer comes before the lock, so that the lock cannot outlive its holder. The status comes before both, because it records
	// the resource version that gives the operation its place in line.
	if !controllerutil.ContainsFinalizer(r.op, kind.Finalizer) {
		if status.Ready(r.op).Reason == "" {
			status.MarkWaiting(r.op, v1alpha1.ReasonProgressing, "starting")
		}
		if err := r.Save(ctx); err != nil {
			return err
		}
		if err := r.writer.SetFinalizer(ctx, kind.Finalizer, true); err != nil {
			return err
		}
	}
	return editStatus(ctx, r.env.Client, r.Target, func() { *r.Target.ActiveOps() = r.op.GetName() })
}

// ahead returns the rival that comes before op: one that runs, or else the oldest that waits. It returns nil if there is none.
func ahead(op kinds.Operation, rivals []kinds.Operation) (first kinds.Operation) {
	for _, rival := range rivals {
		switch phase := rival.Ops().Phase; {
		case rival.GetUID() == op.GetUID() || phase.Final():
		case phase == v1alpha1.OpsRunning:
			return rival
		case op.Ops().Phase != v1alpha1.OpsRunning && kinds.CompareArrival(rival, cmp.Or(first, op)) < 0:
			first = rival
		}
	}
	return first
}

// ComesFirst is the blocker for an operation that is ahead in the line for a lock.
func ComesFirst(op kinds.Operation) string {
	return fmt.Sprintf("%s (%s) comes first; wait for it, or delete it", kinds.Holder(op), op.Action())
}

// LockHolder maps a target to the operation that holds its lock. A controller watches with it, so that it notices a lock whose holder
// is gone.
func LockHolder(_ context.Context, obj client.Object) []reconcile.Request {
	target, ok := obj.(kinds.Target)
	if !ok || *target.ActiveOps() == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: target.GetNamespace(), Name: *target.ActiveOps()}}}
}

// unlock frees any target that names a finished or vanished operation as its lock's holder.
func unlock(ctx context.Context, c client.Client, kind *kinds.Kind, op client.ObjectKey) error {
	targets, err := kind.Targets(ctx, c, client.InNamespace(op.Namespace))
	if err != nil {
		return err
	}
	for _, target := range targets {
		if *target.ActiveOps() != op.Name {
			continue
		}
		if err := editStatus(ctx, c, target, func() { *target.ActiveOps() = "" }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func editStatus(ctx context.Context, c client.Client, target kinds.Target, edit func()) error {
	before, _ := target.DeepCopyObject().(client.Object)
	edit()
	return status.SaveStatus(ctx, c, target, before)
}
