package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

type restoreOptions struct {
	acting
	to, size, pool string
	test           bool
}

func (o *restoreOptions) run(ctx context.Context, s *session, args []string) error {
	name, err := destination(o.to, args, "new PVC")
	if err != nil {
		return err
	}
	backup, err := s.findBackup(ctx, args[0], o.test)
	if err != nil {
		return err
	}
	switch phase := backup.Status.Phase; {
	case !phase.Restorable():
		return fmt.Errorf("StorageBackup/%s is %s, and only one that is Done can be restored: %s",
			backup.Name, progressOf(backup).stage, cmp.Or(backup.Status.Message, "see `kubectl ballast backup list`"))
	case phase == v1alpha1.BackupSuspect && !o.test:
		s.warn("StorageBackup/%s is Suspect, so check the data: %s", backup.Name, backup.Status.Message)
	}
	// A backup that has outlived its namespace goes back there, and so does one that was named by its PVC.
	target := client.ObjectKey{Namespace: backup.Namespace, Name: name}
	if byPVC := !strings.HasSuffix("/"+args[0], "/"+backup.Name); byPVC || foundElsewhere(backup) {
		target.Namespace = sourceOf(*backup).Namespace
	}
	if namespace, rest, qualified := strings.Cut(name, "/"); qualified {
		target = client.ObjectKey{Namespace: namespace, Name: rest}
	}
	restore, err := o.request(ctx, s, backup, target)
	if err == nil {
		err = o.ensureNamespace(ctx, s, restore)
	}
	if err != nil {
		return err
	}
	return o.create(ctx, s, restore)
}

func foundElsewhere(backup *v1alpha1.StorageBackup) bool {
	return backup.Labels[v1alpha1.LabelImported] == "true" || backup.Spec.SourceClusterUUID != ""
}

// request returns the BackupRestore for a backup. The target's name may be empty.
func (o *restoreOptions) request(
	ctx context.Context, s *session, backup *v1alpha1.StorageBackup, target client.ObjectKey,
) (*v1alpha1.BackupRestore, error) {
	template, err := o.template(ctx, s, backup, target)
	if err == nil && !o.test {
		s.warnOfTarget(ctx, backup, target)
	}
	return &v1alpha1.BackupRestore{
		ObjectMeta: o.meta(backup.Namespace, "restore", cmp.Or(sourceOf(*backup).Name, backup.Name)),
		Spec: v1alpha1.BackupRestoreSpec{
			ClusterName: backup.Spec.ClusterName,
			BackupRef:   v1alpha1.BackupReference{Name: backup.Name},
			TargetPool:  o.pool,
			PVCTemplate: template,
			Test:        o.test,
		},
	}, err
}

// ensureNamespace creates the lost namespace that a restore is for. If the caller may not, the restore says what it waits for.
func (o *restoreOptions) ensureNamespace(ctx context.Context, s *session, restore *v1alpha1.BackupRestore) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: restore.Spec.PVCTemplate.Metadata.Namespace}}
	if namespace.Name == "" || o.isDryRun() || !apierrors.IsNotFound(s.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)) {
		return nil
	}
	err := s.Create(ctx, namespace, fieldOwner)
	if err == nil {
		o.announce(s, namespace, "created")
	} else if !apierrors.IsForbidden(err) && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating namespace %s: %w", namespace.Name, err)
	}
	return nil
}

// findBackup takes a backup's name, or else a PVC's. Without a namespace, it looks only in the current one.
func (s *session) findBackup(ctx context.Context, name string, evenSuspect bool) (*v1alpha1.StorageBackup, error) {
	name = s.InHome(name)
	backup := &v1alpha1.StorageBackup{}
	notFound := s.Find(ctx, "backup", name, backup)
	if _, misnamed := errors.AsType[*kube.NameError](notFound); !misnamed {
		return backup, notFound
	}
	backups, err := s.backups(ctx)
	if err != nil {
		return nil, err
	}
	var pvc client.ObjectKey
	pvc.Namespace, pvc.Name, _ = strings.Cut(name, "/")
	if slices.ContainsFunc(backups, func(b v1alpha1.StorageBackup) bool { return sourceOf(b) == pvc }) {
		if backup, err = newestGood(backups, pvc.String(), evenSuspect); err == nil {
			s.warnOfNamesake(backups, backup)
		}
		return backup, err
	}
	switch exists, err := s.pvcExists(ctx, pvc); {
	case err != nil:
		return nil, err
	case exists:
		return nil, fmt.Errorf("PVC %s has no backups; name a backup or PVC of another namespace as NAMESPACE/NAME", pvc)
	}
	return nil, notFound
}

// pvcExists denies a PVC that the caller may not see.
func (s *session) pvcExists(ctx context.Context, pvc client.ObjectKey) (bool, error) {
	if pvc.Namespace == "" || len(validation.IsDNS1123Subdomain(pvc.Name)) > 0 {
		return false, nil
	}
	err := s.Get(ctx, pvc, &corev1.PersistentVolumeClaim{})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return false, fmt.Errorf("reading PVC %s: %w", pvc, err)
	}
	return err == nil, nil
}

func newestGood(backups []v1alpha1.StorageBackup, pvc string, evenSuspect bool) (*v1alpha1.StorageBackup, error) {
	backups, err := backupsOf(backups, pvc)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(backups, func(b v1alpha1.StorageBackup) bool {
		return b.Status.Phase == v1alpha1.BackupDone || evenSuspect && b.Status.Phase.Restorable()
	})
	if i < 0 {
		return nil, fmt.Errorf("no backup of PVC %s is Done; the newest is %s: %s; see `kubectl ballast backup list %s`",
			pvc, progressOf(&backups[0]).stage, backups[0].Status.Message, pvc)
	}
	return &backups[i], nil
}

// template holds what the flags ask for. The operator fills in the rest from the backup.
func (o *restoreOptions) template(
	ctx context.Context, s *session, backup *v1alpha1.StorageBackup, target client.ObjectKey,
) (v1alpha1.PVCTemplate, error) {
	request := *resource.NewQuantity(backup.Status.Size, resource.BinarySI)
	if o.size != "" {
		asked, err := resource.ParseQuantity(o.size)
		if err != nil || asked.Cmp(request) < 0 {
			return v1alpha1.PVCTemplate{}, fmt.Errorf("--size is %q; write a quantity of at least the backup's %s", o.size, &request)
		}
		request = asked
	}
	if target.Name != "" && len(validation.IsDNS1123Subdomain(target.Name))+len(validation.IsDNS1123Label(target.Namespace)) > 0 {
		return v1alpha1.PVCTemplate{}, fmt.Errorf("%q cannot name a PVC; use lower-case letters, digits, - and . only", target)
	}
	// The operator judges one that is still waiting for a volume.
	var existing corev1.PersistentVolumeClaim
	if target.Name != "" && !o.isDryRun() && s.Get(ctx, target, &existing) == nil && existing.Status.Phase != corev1.ClaimPending {
		return v1alpha1.PVCTemplate{}, fmt.Errorf("PVC %s exists, and a restore overwrites nothing; choose another name", target)
	}
	template := v1alpha1.PVCTemplate{Metadata: v1alpha1.PVCMetadata{Name: target.Name}, Spec: corev1.PersistentVolumeClaimSpec{
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: request}},
	}}
	if target.Namespace != backup.Namespace && !o.test {
		template.Metadata.Namespace = target.Namespace
	}
	return template, nil
}
