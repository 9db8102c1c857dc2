package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/storage"
)

func (p *plugin) backupCommand() *cobra.Command {
	var creating acting
	create := &cobra.Command{
		Use: "create PVC", Short: "Back a volume up now",
		Example: "  kubectl ballast backup create data-0",
		Args:    between(1, 1), ValidArgsFunction: p.completes(false, pvcNames), RunE: p.runs(creating.backUp),
	}
	creating.bindCreating(create)

	var listing output
	list := &cobra.Command{
		Use: "list [PVC]", Short: "List backups, newest first for each PVC",
		Args: between(0, 1), ValidArgsFunction: p.completes(false, pvcNames), RunE: p.runs(listing.listBackups),
	}
	listing.bind(list)

	var restoring restoreOptions
	restore := &cobra.Command{
		Use: "restore BACKUP [--to PVC]", Short: "Restore a backup into a new PVC",
		Long:    "Restore a backup into a new PVC, in the backup's namespace.\nName a PVC instead of a BACKUP to restore its newest good one.",
		Example: "  kubectl ballast backup restore data-0 --to data-0-copy",
		Args:    between(1, 2), ValidArgsFunction: p.completes(false, backupNames), RunE: p.runs(restoring.run),
	}
	restoring.bindCreating(restore)
	flags := restore.Flags()
	flags.StringVar(&restoring.to, "to", "", "name of the new PVC (default: the restore's, plus -restored)")
	flags.StringVar(&restoring.size, "size", "", "size of the new PVC (default: the backup's)")
	flags.StringVar(&restoring.class, "storage-class", "", "class of the new PVC (default: that of the backup's PVC)")
	flags.StringVar(&restoring.pool, "pool", "", "pool of the new volume (default: the backup's)")
	flags.BoolVar(&restoring.test, "test", false, "only prove that the backup restores; make no PVC")
	restore.MarkFlagsMutuallyExclusive("test", "to")
	return group("backup", "Create, list or restore backups", create, list, restore)
}

func (a *acting) backUp(ctx context.Context, s *session, args []string) error {
	volume, err := s.FindVolume(ctx, args[0])
	if err != nil {
		return err
	}
	return a.create(ctx, s, &v1alpha1.StorageBackup{
		ObjectMeta: a.meta(volume.PVC.Namespace, "backup", volume.PVC.Name),
		Spec:       v1alpha1.StorageBackupSpec{ClusterName: volume.Cluster.Name, PVCRef: &v1alpha1.PVCReference{Name: volume.PVC.Name}},
	})
}

// backups returns those in view, by PVC and newest first.
func (s *session) backups(ctx context.Context) ([]v1alpha1.StorageBackup, error) {
	var list v1alpha1.StorageBackupList
	err := s.List(ctx, &list, client.InNamespace(s.Namespace))
	if apierrors.IsForbidden(err) && s.Namespace == "" {
		err = s.List(ctx, &list, client.InNamespace(s.Home))
	}
	if err != nil {
		return nil, fmt.Errorf("listing backups: %w", err)
	}
	backups := slices.DeleteFunc(list.Items, func(b v1alpha1.StorageBackup) bool { return s.Cluster != "" && b.Spec.ClusterName != s.Cluster })
	slices.SortFunc(backups, func(a, b v1alpha1.StorageBackup) int {
		return cmp.Or(storage.CompareNames(sourceOf(a).String(), sourceOf(b).String()), takenAt(b).Compare(takenAt(a)), cmp.Compare(b.Status.S3ID, a.Status.S3ID))
	})
	return backups, nil
}

// sourceOf returns a backup's PVC, which has no name if that is unknown.
func sourceOf(backup v1alpha1.StorageBackup) client.ObjectKey {
	ref := cmp.Or(backup.Spec.PVCRef, &v1alpha1.PVCReference{})
	return client.ObjectKey{Namespace: cmp.Or(backup.Status.PVCNamespace, ref.Namespace, backup.Namespace), Name: ref.Name}
}

func takenAt(backup v1alpha1.StorageBackup) time.Time {
	return cmp.Or(backup.Status.CreatedAt, &backup.CreationTimestamp).Time
}

// backupsOf goes by the backups alone, since their PVC may be gone.
func backupsOf(backups []v1alpha1.StorageBackup, pvc string) ([]v1alpha1.StorageBackup, error) {
	var matches []v1alpha1.StorageBackup
	var all, same []string
	for _, backup := range backups {
		source := sourceOf(backup)
		if source.Name == "" {
			continue
		}
		if all = append(all, source.String()); source.Name == pvc || source.String() == pvc {
			matches, same = append(matches, backup), append(same, source.String())
		}
	}
	switch same = slices.Compact(same); len(same) {
	case 0:
		return nil, kube.Unknown("PVC with backups", pvc, all)
	case 1:
		return matches, nil
	}
	return nil, kube.Ambiguous("PVC", pvc, same)
}

func (o *output) listBackups(ctx context.Context, s *session, args []string) error {
	backups, err := s.backups(ctx)
	if err == nil && len(args) > 0 {
		backups, err = backupsOf(backups, args[0])
	}
	switch {
	case err != nil:
		return err
	case o.forPrograms():
		list := v1alpha1.StorageBackupList{Items: backups}
		list.SetGroupVersionKind(s.Kind(&list))
		for i := range backups {
			backups[i].SetGroupVersionKind(s.Kind(&backups[i]))
			backups[i].ManagedFields = nil
		}
		return o.encode(s.out, list)
	case len(backups) == 0:
		s.err.Printf("No backups found.")
		return nil
	}
	table := &screen.Table{Wide: o.wide(), Columns: []screen.Column{
		{Title: "PVC"}, {Title: "BACKUP", Whole: true}, {Title: "PHASE"}, {Title: "SIZE"}, {Title: "AGE"}, {Title: "VERIFIED"},
		{Title: "NAMESPACE", Wide: true}, {Title: "UUID", Wide: true}, {Title: "MESSAGE", Wide: true},
	}}
	for _, backup := range backups {
		status := backup.Status
		source, phase, bytes, verified := plain(sourceOf(backup).String()), plain(string(status.Phase)), "", ""
		if sourceOf(backup).Name == "" {
			source = screen.Dim.Sprintf("(%s)", status.LvolName)
		}
		if status.Phase != v1alpha1.BackupDone && !status.Phase.Open() {
			phase.Style = screen.Bad
		}
		if status.Size > 0 {
			bytes = size(status.Size)
		}
		if status.VerifiedAt != nil {
			verified = age(status.VerifiedAt.Time)
		}
		table.Add(source, plain(backup.Name), phase, plain(bytes), plain(age(takenAt(backup))), plain(verified), plain(backup.Namespace), plain(status.BackupID), plain(status.Message))
	}
	s.out.Table(table)
	return nil
}

type restoreOptions struct {
	acting
	to, size, class, pool string
	test                  bool
}

func (o *restoreOptions) run(ctx context.Context, s *session, args []string) error {
	name, err := destination(o.to, args, "new PVC")
	if err != nil {
		return err
	}
	backup, err := s.findBackup(ctx, args[0])
	if err != nil {
		return err
	}
	if backup.Status.Phase != v1alpha1.BackupDone {
		return fmt.Errorf("StorageBackup/%s is %s, and only one that is Done can be restored; see `kubectl ballast backup list`", backup.Name, progressOf(backup).stage)
	}
	template, err := o.template(ctx, s, backup, name)
	if err != nil {
		return err
	}
	return o.create(ctx, s, &v1alpha1.BackupRestore{
		ObjectMeta: o.meta(backup.Namespace, "restore", cmp.Or(sourceOf(*backup).Name, backup.Name)),
		Spec: v1alpha1.BackupRestoreSpec{
			ClusterName: backup.Spec.ClusterName, BackupRef: v1alpha1.BackupReference{Name: backup.Name}, TargetPool: o.pool, PVCTemplate: template, Test: o.test,
		},
	})
}

// findBackup takes a backup's name, or else a PVC's. Either goes first in the current namespace.
func (s *session) findBackup(ctx context.Context, name string) (*v1alpha1.StorageBackup, error) {
	backup := &v1alpha1.StorageBackup{}
	notFound := s.Find(ctx, "backup", name, backup)
	if _, misnamed := errors.AsType[*kube.NameError](notFound); !misnamed && (notFound != nil || backup.Namespace == s.Home || strings.Contains(name, "/")) {
		return backup, notFound
	}
	backups, err := s.backups(ctx)
	if err != nil {
		return nil, err
	}
	pvc := client.ObjectKey{Namespace: s.Home, Name: name}
	if slices.ContainsFunc(backups, func(b v1alpha1.StorageBackup) bool { return sourceOf(b) == pvc }) {
		return newestGood(backups, pvc.String())
	}
	switch exists, err := s.pvcExists(ctx, pvc); {
	case err != nil:
		return nil, err
	case exists:
		return nil, fmt.Errorf("PVC %s has no backups; name a backup or PVC of another namespace as NAMESPACE/NAME", pvc)
	case !kube.IsUnknown(notFound):
		return backup, notFound
	}
	if backup, err = newestGood(backups, name); kube.IsUnknown(err) {
		return nil, notFound
	}
	return backup, err
}

// pvcExists denies a PVC that the caller may not see.
func (s *session) pvcExists(ctx context.Context, pvc client.ObjectKey) (bool, error) {
	if len(validation.IsDNS1123Subdomain(pvc.Name)) > 0 {
		return false, nil
	}
	err := s.Get(ctx, pvc, &corev1.PersistentVolumeClaim{})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return false, fmt.Errorf("reading PVC %s: %w", pvc, err)
	}
	return err == nil, nil
}

func newestGood(backups []v1alpha1.StorageBackup, pvc string) (*v1alpha1.StorageBackup, error) {
	backups, err := backupsOf(backups, pvc)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(backups, func(b v1alpha1.StorageBackup) bool { return b.Status.Phase == v1alpha1.BackupDone })
	if i < 0 {
		return nil, fmt.Errorf("no backup of PVC %s is Done; see `kubectl ballast backup list %s`", pvc, pvc)
	}
	return &backups[i], nil
}

// template makes the new PVC like the backup's, as far as that still exists.
func (o *restoreOptions) template(ctx context.Context, s *session, backup *v1alpha1.StorageBackup, name string) (v1alpha1.PVCTemplate, error) {
	request := *resource.NewQuantity(backup.Status.Size, resource.BinarySI)
	if o.size != "" {
		asked, err := resource.ParseQuantity(o.size)
		if err != nil || asked.Cmp(request) < 0 {
			return v1alpha1.PVCTemplate{}, fmt.Errorf("--size is %q; write a quantity of at least the backup's %s", o.size, &request)
		}
		request = asked
	}
	if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return v1alpha1.PVCTemplate{}, fmt.Errorf("%q cannot name a PVC; give a name without a namespace, of lower-case letters, digits, - and . only", name)
	}
	if name != "" && !o.rehearsing() && s.Get(ctx, client.ObjectKey{Namespace: backup.Namespace, Name: name}, &corev1.PersistentVolumeClaim{}) == nil {
		return v1alpha1.PVCTemplate{}, fmt.Errorf("PVC %s/%s exists, and a restore overwrites nothing; choose another name", backup.Namespace, name)
	}
	template := v1alpha1.PVCTemplate{Metadata: v1alpha1.PVCMetadata{Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: request}},
	}}
	var source corev1.PersistentVolumeClaim
	if key := sourceOf(*backup); key.Name != "" && s.Get(ctx, key, &source) == nil {
		if template.Spec.AccessModes = source.Spec.AccessModes; o.pool == "" {
			template.Spec.StorageClassName = source.Spec.StorageClassName
		}
	}
	if o.class != "" {
		template.Spec.StorageClassName = &o.class
	}
	return template, nil
}
