// Package controlplane reports whether simplyblock's control plane is ready.
package controlplane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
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
	return ctrl.NewControllerManagedBy(manager).For(&v1alpha1.ControlPlane{}).Complete(r)
}

// Reconcile brings the backend and the status in line with the spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	plane := &v1alpha1.ControlPlane{}
	if err := r.Client.Get(ctx, request.NamespacedName, plane); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := plane.DeepCopy()
	if plane.Name != v1alpha1.ControlPlaneName || plane.Namespace != r.Namespace {
		ignored := status.Stalled(
			v1alpha1.ReasonIgnored,
			"only ControlPlane %s/%s counts; put the image there and delete this one",
			r.Namespace,
			v1alpha1.ControlPlaneName,
		)
		plane.Status.Message = ignored.Message
		return operation.Conclude(ctx, r.Env, plane, before, 0, ignored)
	}
	err := r.check(ctx, plane)
	if plane.Status.Phase != before.Status.Phase || plane.Status.Message != before.Status.Message {
		plane.Status.LastChecked = new(metav1.Now())
	}
	return operation.Conclude(ctx, r.Env, plane, before, r.Timing.IdlePoll, err)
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
