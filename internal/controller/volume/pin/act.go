package pin

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// apply carries the plan out. It goes on after an error, so that one PVC cannot hold up the others.
func (r *Reconciler) apply(ctx context.Context, p plan) error {
	var errs []error
	for _, m := range p.stale {
		errs = append(errs, r.deleteMigration(ctx, m, "no pin asks for it any more"))
	}
	for _, s := range p.steps {
		errs = append(errs, r.applyStep(ctx, s))
	}
	return errors.Join(errs...)
}

// deleteMigration deletes a migration. Its finalizer rolls it back, or lets a running copy finish.
func (r *Reconciler) deleteMigration(ctx context.Context, m *v1alpha1.VolumeMigration, reason string) error {
	if err := r.Client.Delete(ctx, m, client.Preconditions{UID: &m.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", m.Name, err)
	}
	log.FromContext(ctx).Info("Deleted a VolumeMigration", "migration", m.Name, "reason", reason)
	return nil
}

// applyStep updates one PVC's annotations, and then creates its migration. In that order, the old pin stops counting
// as applied before the volume leaves its node.
func (r *Reconciler) applyStep(ctx context.Context, s step) error {
	if s.annotates() {
		if err := r.Client.Patch(ctx, s.after, client.MergeFromWithOptions(s.before, client.MergeFromWithOptimisticLock{})); err != nil {
			return client.IgnoreNotFound(fmt.Errorf("annotating PVC %s: %w", client.ObjectKeyFromObject(s.before), err))
		}
		annotations := s.after.Annotations
		log.FromContext(ctx).Info("Recorded the state of a pin", "pvc", client.ObjectKeyFromObject(s.after),
			"applied", annotations[v1alpha1.AnnotationPinApplied], "reason", s.reason())
		for _, event := range s.events {
			r.Events.Emit(event, s.after)
		}
	}
	if s.create == nil {
		return nil
	}
	event := status.Event{
		Reason:  v1alpha1.EventMigrationRequested,
		Message: fmt.Sprintf("VolumeMigration %s moves the volume to %s", client.ObjectKeyFromObject(s.create), s.create.Spec.TargetNodeUUID),
	}
	if old := s.replace; old != nil {
		if err := r.deleteMigration(ctx, old, "a new attempt replaces it"); err != nil {
			return err
		}
		if old.Status.Phase != v1alpha1.MigrationCompleted {
			event.Warning, event.Reason = true, v1alpha1.EventMigrationRetry
			event.Message += fmt.Sprintf("; the last attempt ended %s: %s", old.Status.Phase, old.Status.Message)
		}
	}
	if err := r.Client.Create(ctx, s.create); err != nil {
		return client.IgnoreAlreadyExists(fmt.Errorf("creating %s: %w", s.create.Name, err))
	}
	log.FromContext(ctx).Info("Requested a migration", "pvc", client.ObjectKeyFromObject(s.after), "migration", s.create.Name,
		"target", s.create.Spec.TargetNodeUUID, "reason", "the volume is not on its pinned node")
	r.Events.Emit(event, s.after)
	return nil
}
