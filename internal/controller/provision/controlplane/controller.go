// Package controlplane reports whether simplyblock's control plane is ready.
package controlplane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=controlplanes,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=controlplanes/status,verbs=update

// Backend is what this controller needs of the control plane.
type Backend interface {
	Ready(ctx context.Context) error
}

// Reconciler reconciles the ControlPlane.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		WithOptions(watch.Options(1)).
		For(&v1alpha1.ControlPlane{}).Complete(r)
}

// Reconcile asks the control plane whether it is ready, and reports the answer.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	plane := &v1alpha1.ControlPlane{}
	if err := r.Client.Get(ctx, request.NamespacedName, plane); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	writer := status.NewWriter(r.StatusConfig(), plane, status.Announce)
	if plane.Name != v1alpha1.ControlPlaneName || plane.Namespace != r.Namespace {
		ignored := status.Stalled(
			v1alpha1.ReasonIgnored,
			"only ControlPlane %s/%s counts; put the image there and delete this one",
			r.Namespace,
			v1alpha1.ControlPlaneName,
		)
		plane.Status.Message = ignored.Message
		return writer.Finish(ctx, ignored)
	}
	err := r.check(ctx, plane)
	if before := writer.Saved().Status; plane.Status.Phase != before.Phase || plane.Status.Message != before.Message {
		plane.Status.LastChecked = new(metav1.Now())
	}
	writer.RequeueAfter(r.Timing.IdlePoll)
	return writer.Finish(ctx, err)
}

func (r *Reconciler) check(ctx context.Context, plane *v1alpha1.ControlPlane) error {
	if err := r.Backend.Ready(ctx); err != nil {
		plane.Status.Phase, plane.Status.Message = v1alpha1.ControlPlaneInitializing, err.Error()
		return status.Waiting(v1alpha1.ReasonFDBNotReady, "%v", err).Retried()
	}
	plane.Status.Phase, plane.Status.Message = v1alpha1.ControlPlaneReady, ""
	status.MarkReady(plane, v1alpha1.ReasonFDBReady, "the control plane and its database answer")
	return nil
}
