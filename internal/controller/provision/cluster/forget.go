package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
)

// Forgetter stops the polling of deleted clusters. It runs in every replica, since the webhooks start pollers too.
type Forgetter struct {
	deps.Env
}

// SetupWithManager adds the controller to the manager.
func (f *Forgetter) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("deleted-cluster").
		WithOptions(controller.Options{NeedLeaderElection: new(false)}).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.SpecChanges())).
		Complete(f)
}

// Reconcile forgets a cluster that is gone.
func (f *Forgetter) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if apierrors.IsNotFound(f.Client.Get(ctx, request.NamespacedName, &v1alpha1.StorageCluster{})) {
		f.Observer.Forget(request.NamespacedName)
	}
	return ctrl.Result{}, nil
}
