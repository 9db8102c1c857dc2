package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/prose"
)

func (p *plugin) backupCommand() *cobra.Command {
	var creating acting
	create := &cobra.Command{
		Use: "create PVC", Short: "Back a volume up now",
		Example: "  kubectl ballast backup create shop/data-0",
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
		Long: "Restore a backup into a new PVC that is like the one that was backed up.\n" +
			"Name a PVC instead of a BACKUP to restore its newest good one, also from a lost\nnamespace or cluster.",
		Example: "  kubectl ballast backup restore shop/data-0 --to data-0-copy",
		Args:    between(1, 2), ValidArgsFunction: p.completes(false, backupNames), RunE: p.runs(restoring.run),
	}
	restoring.bindCreating(restore)
	flags := restore.Flags()
	flags.StringVar(&restoring.to, "to", "", "[NAMESPACE/]NAME of the new PVC (default: the restore's name, plus -restored)")
	flags.StringVar(&restoring.size, "size", "", "size of the new PVC (default: the backup's)")
	flags.StringVar(&restoring.pool, "pool", "", "pool of the new volume, which gives the PVC its class (default: the backup's)")
	flags.BoolVar(&restoring.test, "test", false, "only prove that the backup restores; make no PVC")
	restore.MarkFlagsMutuallyExclusive("test", "to")
	return group("backup", "Create, list or restore backups", create, list, restore,
		p.createSetCommand(), p.restoreSetCommand(), p.importCommand())
}

func (a *acting) backUp(ctx context.Context, s *session, args []string) error {
	volume, err := s.FindVolume(ctx, s.InHome(args[0]))
	if err != nil {
		return err
	}
	return a.create(ctx, s, &v1alpha1.StorageBackup{
		ObjectMeta: a.meta(volume.PVC.Namespace, "backup", volume.PVC.Name),
		Spec:       v1alpha1.StorageBackupSpec{ClusterName: volume.Cluster.Name, PVCRef: &v1alpha1.PVCReference{Name: volume.PVC.Name}},
	})
}

func (p *plugin) importCommand() *cobra.Command {
	var a acting
	command := &cobra.Command{
		Use: "import BUCKET", Short: "Find the backups of a lost cluster in its bucket",
		Long: "List the backups of a lost cluster in this one, so that they can be restored.\n" +
			"BUCKET is simplyblock-backup-<the lost cluster's UUID>, in this cluster's S3 store.",
		Args: between(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.runs(func(ctx context.Context, s *session, args []string) error {
			cluster, err := s.onlyCluster(ctx)
			if err != nil {
				return err
			}
			return a.create(ctx, s, &v1alpha1.BackupImport{
				ObjectMeta: a.meta(cluster.Namespace, "import", "bucket"),
				Spec:       v1alpha1.BackupImportSpec{TargetClusterName: cluster.Name, SourceBucket: args[0]},
			})
		}),
	}
	a.bindCreating(command)
	return command
}

// backups returns those in view, by PVC and newest first. A namespace's view includes those that have outlived it in the cluster's
// namespace, if the caller may see them.
func (s *session) backups(ctx context.Context) ([]v1alpha1.StorageBackup, error) {
	var list v1alpha1.StorageBackupList
	err := s.List(ctx, &list)
	if apierrors.IsForbidden(err) {
		err = s.List(ctx, &list, client.InNamespace(s.Home))
	}
	if err != nil {
		return nil, fmt.Errorf("listing backups: %w", err)
	}
	backups := slices.DeleteFunc(list.Items, func(b v1alpha1.StorageBackup) bool {
		inView := s.Namespace == "" || s.Namespace == b.Namespace || s.Namespace == sourceOf(b).Namespace
		return !inView || s.Cluster != "" && b.Spec.ClusterName != s.Cluster
	})
	slices.SortFunc(backups, func(a, b v1alpha1.StorageBackup) int {
		return cmp.Or(prose.CompareNames(sourceOf(a).String(), sourceOf(b).String()), takenAt(b).Compare(takenAt(a)),
			cmp.Compare(b.Status.S3ID, a.Status.S3ID))
	})
	return backups, nil
}

// sourceOf returns a backup's PVC, which has no name if that is unknown.
func sourceOf(backup v1alpha1.StorageBackup) client.ObjectKey {
	if pvc := backup.Status.PVC; pvc != nil {
		return client.ObjectKey{Namespace: pvc.Namespace, Name: pvc.Name}
	}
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
		all = append(all, source.String())
		if source.Name == pvc || source.String() == pvc {
			matches, same = append(matches, backup), append(same, source.String())
		}
	}
	same = slices.Compact(same)
	switch len(same) {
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
		{Title: "SET", Optional: true, Whole: true},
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
		table.Add(source, plain(backup.Name), phase, plain(bytes), plain(age(takenAt(backup))), plain(verified),
			plain(ptr.Deref(status.Set, v1alpha1.SetMembership{}).Name), plain(backup.Namespace),
			plain(status.BackupID), plain(status.Message))
	}
	s.out.Table(table)
	return nil
}
