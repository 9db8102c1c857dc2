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
	backup, err := s.findBackup(ctx, args[0])
	if err != nil {
		return err
	}
	if backup.Status.Phase != v1alpha1.BackupDone {
		return fmt.Errorf("StorageBackup/%s is %s, and only one that is Done can be restored; see `kubectl ballast backup list`",
			backup.Name, progressOf(backup).stage)
	}
	template, err := o.template(ctx, s, backup, name)
	if err != nil {
		return err
	}
	return o.create(ctx, s, &v1alpha1.BackupRestore{
		ObjectMeta: o.meta(backup.Namespace, "restore", cmp.Or(sourceOf(*backup).Name, backup.Name)),
		Spec: v1alpha1.BackupRestoreSpec{
			ClusterName: backup.Spec.ClusterName,
			BackupRef:   v1alpha1.BackupReference{Name: backup.Name},
			TargetPool:  o.pool,
			PVCTemplate: template,
			Test:        o.test,
		},
	})
}

// findBackup takes a backup's name, or else a PVC's. Without a namespace, it looks only in the current one.
func (s *session) findBackup(ctx context.Context, name string) (*v1alpha1.StorageBackup, error) {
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
		return newestGood(backups, pvc.String())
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
func (o *restoreOptions) template(
	ctx context.Context, s *session, backup *v1alpha1.StorageBackup, name string,
) (v1alpha1.PVCTemplate, error) {
	request := *resource.NewQuantity(backup.Status.Size, resource.BinarySI)
	if o.size != "" {
		asked, err := resource.ParseQuantity(o.size)
		if err != nil || asked.Cmp(request) < 0 {
			return v1alpha1.PVCTemplate{}, fmt.Errorf("--size is %q; write a quantity of at least the backup's %s", o.size, &request)
		}
		request = asked
	}
	if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return v1alpha1.PVCTemplate{}, fmt.Errorf("%q cannot name a PVC; give a name without a namespace, of lower-case letters, digits, "+
			"- and . only", name)
	}
	if name != "" && !o.isDryRun() &&
		s.Get(ctx, client.ObjectKey{Namespace: backup.Namespace, Name: name}, &corev1.PersistentVolumeClaim{}) == nil {
		return v1alpha1.PVCTemplate{}, fmt.Errorf("PVC %s/%s exists, and a restore overwrites nothing; choose another name",
			backup.Namespace, name)
	}
	template := v1alpha1.PVCTemplate{Metadata: v1alpha1.PVCMetadata{Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: request}},
	}}
	var source corev1.PersistentVolumeClaim
	if key := sourceOf(*backup); key.Name != "" && s.Get(ctx, key, &source) == nil {
		template.Spec.AccessModes = source.Spec.AccessModes
	}
	return template, nil
}
