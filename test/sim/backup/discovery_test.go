package backup_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// awaitDiscovery returns once a whole comparison has been made after this call.
func awaitDiscovery(env *sim.Env, marker harness.Volume) {
	for range 2 {
		env.WaitFor(backUpInBackend(env, marker), func() bool { return true })
	}
}

func TestBackupsAreDeletedOnlyWithTheLastOfTheirVolume(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		marker := filledVolume(env, "marker", data)
		volume := filledVolume(env, "doomed", data)
		first, second := env.BackUp("doomed-1", volume), env.BackUp("doomed-2", volume)
		for _, backup := range []*v1alpha1.StorageBackup{second, first} {
			assert.Len(t, completedBackups(env, volume), 2)
			env.Edit(backup, func() { backup.Spec.DeletionPolicy = v1alpha1.DeletionDelete })
			env.Delete(backup)
			env.WaitGone(backup)
			awaitDiscovery(env, marker)
			key := client.ObjectKey{Namespace: sandbox.Namespace, Name: backup.Status.BackupID}
			require.True(t, apierrors.IsNotFound(env.Client.Get(t.Context(), key, &v1alpha1.StorageBackup{})), "it is not imported again")
		}
		assert.Contains(t, env.WaitForEvent(second, v1alpha1.EventBackupsRetained).Message, "doomed-1 remains")
		assert.Empty(t, completedBackups(env, volume))
		awaitSnapshots(env, volume)
	})
}

func TestBackupThatWasPrunedIsAdoptedButAReusedNameGetsNewData(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		volume := filledVolume(env, "pruned", data)
		apply := func(labels, annotations map[string]string) string {
			backup := harness.Backup("nightly", volume)
			backup.Labels, backup.Annotations = labels, annotations
			env.Create(backup)
			env.BackupEnds(backup, v1alpha1.BackupDone)
			env.Delete(backup)
			env.WaitGone(backup)
			return backup.Status.BackupID
		}
		git := map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps"}
		id := apply(git, nil)
		assert.Equal(t, id, apply(git, nil))
		assert.NotEqual(t, id, apply(nil, nil))
		assert.NotEqual(t, id, apply(git, map[string]string{"argocd.argoproj.io/hook": "PreSync"}))
		assert.Len(t, completedBackups(env, volume), 3)
	})
}

func TestBackupsAreFoundAgainAfterTheirNamespaceIsLost(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		volume := filledVolumeIn(env, "lost", data)
		found := &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(env.BackUp("gone", volume).Status.BackupID)}
		env.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: volume.Namespace}})
		env.BackupEnds(found, v1alpha1.BackupDone)
		assert.Equal(t, "true", found.Labels[v1alpha1.LabelImported])
		restore := harness.Restore("recovered", found)
		restore.Spec.TargetPool = volume.Pool
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)
	})
}

func TestBackupThatTheBackendMergedSaysSo(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		volume := filledVolume(env, "merged", data)
		old := env.BackUp("merged", volume)
		own := backUpInBackend(env, volume)
		env.BackupEnds(own, v1alpha1.BackupDone)
		attachBackendPolicy(env, volume, backendPolicy{Name: "foreign", Versions: 1})
		env.WaitFor(old, func() bool { return old.Status.Phase == v1alpha1.BackupMerged })
		restore := harness.Restore("too-late", old)
		env.Create(restore)
		env.RestoreEnds(restore, v1alpha1.RestoreFailed)
		assert.Contains(t, restore.Status.Message, "merged")
		snapshots := env.BackendNames(harness.VolumePath(volume) + "/snapshots")
		assert.Contains(t, snapshots, own.Status.SnapshotName, "somebody's own snapshot stays")
	})
}
