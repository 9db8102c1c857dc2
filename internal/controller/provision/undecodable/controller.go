// Package undecodable tells the owners of objects whose spec Ballast cannot read. Every other controller leaves those alone.
package undecodable

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// Reconciler serves all kinds that can have such a spec.
type Reconciler struct {
	deps.Env
}

// SetupWithManager registers one controller for each kind.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	broken := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		o, ok := obj.(deps.Decodable)
		return ok && o.SpecProblem() != ""
	})
	var errs []error
	types := manager.GetScheme().KnownTypes(v1alpha1.GroupVersion)
	for _, kind := range slices.Sorted(maps.Keys(types)) {
		blank := func() (deps.Decodable, bool) { return reflect.TypeAssert[deps.Decodable](reflect.New(types[kind])) }
		if example, ok := blank(); ok {
			errs = append(errs, ctrl.NewControllerManagedBy(manager).
				WithOptions(watch.Options(1)).
				Named("undecodable-"+strings.ToLower(kind)).
				For(example, builder.WithPredicates(broken)).
				Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
					obj, _ := blank()
					return r.report(ctx, request.NamespacedName, obj)
				})))
		}
	}
	return errors.Join(errs...)
}

func (r *Reconciler) report(ctx context.Context, key client.ObjectKey, obj deps.Decodable) (reconcile.Result, error) {
	if err := r.Live.Get(ctx, key, obj); err != nil || obj.SpecProblem() == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return status.NewWriter(r.StatusConfig(), obj).Finish(ctx, status.Stalled(v1alpha1.ReasonInvalidSpec,
		"Ballast leaves this object alone, since its spec cannot be read (%s); correct that value, or delete the object", obj.SpecProblem()))
}
