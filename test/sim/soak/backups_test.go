package soak_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

// markOffset lies behind what the workload overwrites.
const markOffset = 8 << 20

// mark is what a volume holds at markOffset. Its number rises with each backup that is asked for.
func mark(volume string, number int) []byte { return fmt.Appendf(nil, "%-20s %04d", volume, number) }

// backUp asks for a backup of one volume, or for a set of two with hooks.
func (s *soak) backUp(d dice) bool {
	volumes, request := []harness.Volume{s.env.Volumes[d.node]}, client.Object(harness.Backup("", s.env.Volumes[d.node]))
	if d.number%2 == 0 && d.other != d.node {
		policy := harness.ApplicationPolicy(sandbox.Namespace, &v1alpha1.BackupHooks{Freeze: "freeze", Thaw: "thaw"})
		policy.Spec.Selector = nil
		require.NoError(s.t, client.IgnoreAlreadyExists(s.env.Client.Create(s.t.Context(), policy)))
		s.env.Pods.Allow(func(_ client.ObjectKey, command string) error {
			s.frozen.Store(command == "freeze")
			return nil
		})
		set := harness.Set("", policy)
		volumes = append(volumes, s.env.Volumes[d.other])
		for _, volume := range volumes {
			s.env.Annotate(harness.PVC(volume), v1alpha1.AnnotationBackupPolicy, policy.Name)
		}
		set.Spec.PVCs, request = []string{volumes[0].Name, volumes[1].Name}, set
	}
	number := len(s.requests) + 1
	for _, volume := range volumes {
		s.env.Write(volume, markOffset, mark(volume.Name, number))
	}
	s.ask(request)
	s.marks[request.GetName()] = number
	return true
}

// restore takes the newest backup that was asked for, finished or not.
func (s *soak) restore(dice) bool {
	for _, request := range slices.Backward(s.requests) {
		if backup, ok := request.(*v1alpha1.StorageBackup); ok &&
			s.env.Client.Get(s.t.Context(), client.ObjectKeyFromObject(backup), backup) == nil {
			s.hasRestored.Store(true)
			return s.ask(harness.Restore(fmt.Sprintf("%s-copy-%d", backup.Spec.PVCRef.Name, len(s.requests)), backup))
		}
	}
	return false
}

// withdrawOrphanedRestores does what the author of a restore would, who has deleted its backup: it waits, since that may be applied again.
func (s *soak) withdrawOrphanedRestores() {
	for _, request := range s.requests {
		restore, ok := request.(*v1alpha1.BackupRestore)
		if !ok || s.env.Client.Get(s.t.Context(), client.ObjectKeyFromObject(restore), restore) != nil {
			continue
		}
		backup := client.ObjectKey{Namespace: restore.Namespace, Name: restore.Spec.BackupRef.Name}
		if restore.Status.Phase == v1alpha1.RestorePending && strings.Contains(restore.Status.Message, "no StorageBackup") &&
			apierrors.IsNotFound(s.env.Client.Get(s.t.Context(), backup, &v1alpha1.StorageBackup{})) {
			s.withdraw(restore)
		}
	}
}

// checkBackups requires that every restore that is done, and a new one of every backup that is done or suspect, holds the bytes of its
// snapshot. It also requires that no pod is left frozen.
func (s *soak) checkBackups() {
	assert.False(s.t, s.frozen.Load(), "the application is still frozen")
	var backups v1alpha1.StorageBackupList
	var restores v1alpha1.BackupRestoreList
	require.NoError(s.t, errors.Join(s.env.Client.List(s.t.Context(), &backups), s.env.Client.List(s.t.Context(), &restores)))
	for _, restore := range restores.Items {
		if restore.Status.Phase == v1alpha1.RestoreDone {
			s.checkRestored(&restore, restore.Spec.BackupRef.Name)
		}
	}
	for _, backup := range backups.Items {
		if backup.Status.Phase == v1alpha1.BackupDone || backup.Status.Phase == v1alpha1.BackupSuspect {
			restore := harness.Restore("final-"+backup.Name, &backup)
			s.env.Create(restore)
			s.checkRestored(restore, cmp.Or(backup.Spec.SetName, backup.Name))
			if backup.Status.Phase == v1alpha1.BackupSuspect {
				s.env.WaitFor(&backup, func() bool { return backup.Status.Phase == v1alpha1.BackupDone })
			}
		}
	}
}

// checkRestored compares a restored volume with its snapshot. The mark shows that the snapshot is of the right volume, and no older
// than the request.
func (s *soak) checkRestored(restore *v1alpha1.BackupRestore, request string) {
	volume := s.env.Restored(restore)
	require.NoError(s.t, s.env.Backend.CompareWithBackup(volume.ID, restore.Status.BackupID), restore.Name)
	device, err := s.env.Testbed.OpenVolume(s.t.Context(), client.ObjectKeyFromObject(harness.PVC(volume)))
	require.NoError(s.t, err)
	least := mark(restore.Status.SourcePVC.Name, s.marks[request])
	found := make([]byte, len(least))
	_, err = device.ReadAt(found, markOffset)
	require.NoError(s.t, errors.Join(err, device.Close()))
	assert.Equal(s.t, string(least[:20]), string(found[:20]), restore.Name)
	assert.GreaterOrEqual(s.t, string(found), string(least), restore.Name)
}
