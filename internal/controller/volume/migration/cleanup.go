package migration

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// cleanUp removes the finalizer and the Jobs of a finished migration.
func (r *Reconciler) cleanUp(ctx context.Context, m *v1alpha1.VolumeMigration) error {
	r.Observer.Release(string(m.UID))
	r.Observer.Forget(client.ObjectKeyFromObject(operation.PlaceholderCluster(m.Namespace, m.Status.ClusterUUID)))
	finalized := !slices.Contains(m.Finalizers, v1alpha1.FinalizerOperation)
	if m.Evacuates() && !finalized {
		// This comes first, since the last migration may vanish with its finalizer.
		if err := r.deleteEvacuationJobs(ctx, m); err != nil {
			return err
		}
	}
	// Make one write per reconcile. Each write triggers the next reconcile, which would repeat the other write if its
	// cache were stale.
	if !finalized {
		return status.SetFinalizer(ctx, r.Client, m, v1alpha1.FinalizerOperation, false)
	}
	return pathjob.Delete(ctx, r.Client, m, func(*batchv1.Job) bool { return !keepsJobs(m) && !m.Evacuates() })
}

// keepsJobs reports whether a migration's Jobs stay for their logs, until their time to live ends.
func keepsJobs(m *v1alpha1.VolumeMigration) bool { return m.Status.Phase == v1alpha1.MigrationFailed }

// deleteEvacuationJobs deletes the Jobs of all of an evacuation's migrations in one call, once the last has finished.
func (r *Reconciler) deleteEvacuationJobs(ctx context.Context, m *v1alpha1.VolumeMigration) error {
	if err := r.sweeping.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.sweeping.Release(1)
	var all v1alpha1.VolumeMigrationList
	offNode := client.MatchingLabels{v1alpha1.LabelDrainNode: m.Labels[v1alpha1.LabelDrainNode]}
	if err := r.Client.List(ctx, &all, client.InNamespace(m.Namespace), offNode, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing volume migrations: %w", err)
	}
	var owners []types.UID
	for i := range all.Items {
		switch other := &all.Items[i]; {
		case !other.Status.Phase.Final():
			return nil
		case !keepsJobs(other):
			owners = append(owners, other.UID)
		}
	}
	return pathjob.DeleteAll(ctx, r.Client, m.Namespace, owners...)
}
