package task

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// removeInheritedFinalizer lets a deleted Task go. Only simplyblock's operator sets a finalizer on one.
func (r *Reconciler) removeInheritedFinalizer(ctx context.Context, task *v1alpha1.Task) error {
	return status.SetFinalizer(ctx, r.Client, task, v1alpha1.FinalizerTask, false)
}
