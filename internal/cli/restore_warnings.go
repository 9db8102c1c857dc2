package cli

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// warnOfNamesake tells when a backup that was chosen by its PVC's name is not of the only volume that has had that name. After a loss,
// the newest is often of an empty PVC that somebody has created in its place. The backups are newest first.
func (s *session) warnOfNamesake(backups []v1alpha1.StorageBackup, chosen *v1alpha1.StorageBackup) {
	i := slices.IndexFunc(backups, func(b v1alpha1.StorageBackup) bool {
		return sourceOf(b) == sourceOf(*chosen) && b.Status.LvolID != chosen.Status.LvolID && b.Status.Phase.Restorable() &&
			!takenAt(b).After(takenAt(*chosen))
	})
	if i >= 0 {
		s.warn("PVC %s has had another volume before; if you want that one's data, its newest backup is %s, from %s ago",
			sourceOf(*chosen), client.ObjectKeyFromObject(&backups[i]), age(takenAt(backups[i])))
	}
}

// warnOfTarget tells of what the new PVC's name and namespace bring with them.
func (s *session) warnOfTarget(ctx context.Context, backup *v1alpha1.StorageBackup, target client.ObjectKey) {
	source := backup.Status.PVC
	if source == nil || source.Namespace != target.Namespace {
		return
	}
	var namespace corev1.Namespace
	if s.Get(ctx, client.ObjectKey{Name: target.Namespace}, &namespace) == nil && namespace.CreationTimestamp.After(takenAt(*backup)) {
		s.warn("namespace %s was created after the backup of %s; whoever has it now gets the data", namespace.Name, source.Name)
	}
	if policy := source.Policy; policy != nil && policy.Spec.Selector != nil && target.Name != source.Name {
		s.warn(
			"the copy of %s has its labels, and so joins the sets of BackupPolicy %s; remove them if it is only for a look",
			source.Name,
			policy.Name,
		)
	}
}
