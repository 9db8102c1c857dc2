package policy

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/status"
)

// takeOver deletes the backend policy that simplyblock's operator made for this object, and then that operator's finalizer. The backend
// policy would back up a second time, and merge what the tiers keep. Ballast's own policies own nothing, so they have no finalizer.
func (r *Reconciler) takeOver(
	ctx context.Context, writer *status.Writer[*v1alpha1.BackupPolicy], policy *v1alpha1.BackupPolicy, cluster *v1alpha1.StorageCluster,
) error {
	inherited := policy.Status.PolicyID != "" || controllerutil.ContainsFinalizer(policy, v1alpha1.FinalizerPolicy)
	// That operator served no other namespace, and a tenant must not reach a backend policy by its name.
	if inherited && policy.Namespace == cluster.Namespace {
		if _, err := backupchain.Rules(policy.Spec); err != nil && policy.DeletionTimestamp == nil {
			return status.Stalled(v1alpha1.ReasonInvalidSpec, "the backend's own schedule goes on until this is corrected: %v", err)
		}
		if err := r.deleteBackendPolicy(ctx, policy, cluster); err != nil {
			return status.Waiting(v1alpha1.ReasonBackendUnavailable, "waiting to stop the backend's own schedule: %v", err)
		}
	}
	return writer.SetFinalizer(ctx, v1alpha1.FinalizerPolicy, false)
}

func (r *Reconciler) deleteBackendPolicy(ctx context.Context, policy *v1alpha1.BackupPolicy, cluster *v1alpha1.StorageCluster) error {
	if err := backupchain.DeletePolicies(ctx, r.Backend, cluster.Status.UUID, policy.Status.PolicyID, policy.Name); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Took over the schedule from the backend", "reason", v1alpha1.EventPolicyTakenOver)
	r.Events.Emit(status.Event{
		Reason: v1alpha1.EventPolicyTakenOver,
		Message: "the backend's policy is deleted, and Ballast runs the schedule for the PVCs with the annotation; " +
			"one that was attached by other means now needs it too",
	}, policy)
	return nil
}
