package scenario_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	mebibyte = 1 << 20
	// briskBackups makes discovery and a failing transfer take a moment.
	briskBackups = "retry=300ms,idle=500ms,taskretry=20ms"
)

type backendBackup struct {
	SnapshotID string `json:"snapshot_id"`
	ID, Status string
	Volume     string `json:"lvol_id"`
}

func completedBackups(env *harness.Env, volume harness.Volume) (links []backendBackup) {
	env.REST(http.MethodGet, "/clusters/"+volume.ClusterID+"/backups/", nil, &links)
	return slices.DeleteFunc(links, func(b backendBackup) bool { return b.Volume != volume.ID || b.Status != "completed" })
}

func volumePath(volume harness.Volume) string {
	return "/clusters/" + volume.ClusterID + "/storage-pools/" + volume.Pool + "/volumes/" + volume.ID
}

func awaitSnapshots(t *testing.T, env *harness.Env, volume harness.Volume, want ...string) {
	t.Helper()
	env.Eventually(func() error {
		if names := backendNames(env, volumePath(volume)+"/snapshots"); !slices.Equal(names, want) {
			return fmt.Errorf("the volume has the snapshots %q", names)
		}
		return nil
	})
}

func claimOf(volume harness.Volume) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: volume.Namespace, Name: volume.Name}}
}

func deleteVolume(t *testing.T, env *harness.Env, volume harness.Volume) {
	t.Helper()
	env.Delete(claimOf(volume))
	env.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume.PV}})
}

// awaitDiscovery returns once a whole comparison has been made after this call.
func awaitDiscovery(t *testing.T, env *harness.Env, marker harness.Volume) {
	t.Helper()
	for range 2 {
		env.WaitFor(backUpBehindBallast(env, marker), func() bool { return true })
	}
}

// backUpBehindBallast returns the object that the backup should appear as.
func backUpBehindBallast(env *harness.Env, volume harness.Volume) *v1alpha1.StorageBackup {
	last := func(location string) string { return location[len(location)-37 : len(location)-1] }
	name := fmt.Sprint("own-", env.Backend.Stats().Effects["snapshot.create"])
	snapshot := last(env.REST(http.MethodPost, volumePath(volume)+"/snapshots", map[string]string{"name": name}, nil))
	id := last(env.REST(http.MethodPost, "/clusters/"+volume.ClusterID+"/backups/", map[string]string{"snapshot_id": snapshot}, nil))
	return &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(id)}
}

func TestBackupsRestoreAfterTheirSourceIsGone(t *testing.T) {
	t.Parallel()
	for name, store := range map[string]func(testing.TB) s3.Target{"embedded": func(testing.TB) s3.Target { return s3.Target{} }, "SeaweedFS": harness.SeaweedFS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := harness.Start(t, harness.Options{Example: true, Sandbox: sandbox.Options{S3: store(t)}})
			env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
			nodes := env.StorageNodes()
			volume := env.AddVolume("db", harness.VolumeOptions{Namespace: "shop", NoPod: true, StorageNode: nodes[0].Status.UUID})

			a := harness.Pattern(1, 4*mebibyte)
			env.Write(volume, 0, a)
			first := env.BackUp("first", volume)
			uploaded := env.Backend.Stats().S3BytesUploaded
			assert.GreaterOrEqual(t, uploaded, int64(len(a)))
			b := slices.Clone(a)
			copy(b[mebibyte:], harness.Pattern(2, s3.ChunkSize))
			env.Write(volume, mebibyte, b[mebibyte:mebibyte+s3.ChunkSize])
			second := env.BackUp("second", volume)
			assert.InDelta(t, s3.ChunkSize, env.Backend.Stats().S3BytesUploaded-uploaded, s3.ChunkSize/8, "only what changed")
			assert.Equal(t, first.Status.BackupID, second.Status.PrevBackupID)
			assert.Equal(t, kstatus.CurrentStatus, env.KStatus(second))
			awaitSnapshots(t, env, volume, second.Status.SnapshotName)
			env.Write(volume, 0, harness.Pattern(3, len(a)))

			restoreBoth := func(when string) (restored []harness.Volume) {
				for i, backup := range []*v1alpha1.StorageBackup{first, second} {
					restore := harness.Restore(backup.Name+"-"+when, backup)
					env.Create(restore)
					restored = append(restored, env.Restored(restore))
					env.RequireData(restored[i], [][]byte{a, b}[i])
					env.Delete(restore)
				}
				return restored
			}
			early := restoreBoth("early")

			t.Log("a restored volume can be mounted, moved and deleted, and no snapshot holds the node")
			env.AddPod("reader", early[0], harness.Worker(2))
			deleteVolume(t, env, early[1])
			deleteVolume(t, env, volume)
			require.Equal(t, nodes[0].Status.UUID, env.NodeOf(early[0]))
			env.Run(harness.Op("retire", v1alpha1.ActionRemove, nodes[0]))
			env.RequireData(early[0], a)
			restoreBoth("late")
			if name == "embedded" {
				t.Log("ten claims at once, beside a week's records, each get their own data back")
				require.NoError(t, env.Backend.AddOldBackups(volume.ClusterID, 700))
				claims := make([]harness.Volume, 10)
				for i := range claims {
					claims[i] = env.AddVolume(fmt.Sprint("claim-", i), harness.VolumeOptions{NoPod: true})
				}
				env.BackUpAtOnce(claims)
			}
		})
	}
}

func TestBackups(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Sandbox: sandbox.Options{Timing: briskBackups, OperatorArgs: []string{"--max-concurrent-backups=2"}}})
	env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	data := harness.Pattern(1, mebibyte)
	add := func(env *harness.Env, namespace, name string) harness.Volume {
		volume := env.AddVolume(name, harness.VolumeOptions{Namespace: namespace, NoPod: true})
		env.Write(volume, 0, data)
		return volume
	}
	home, shop, marker := add(env, "", "home"), add(env, "shop", "db"), add(env, "", "marker")

	step(t, env, "bad requests change nothing", func(t *testing.T, env *harness.Env) {
		good := env.BackUp("good", shop)
		effects := env.Effects()
		for want, edit := range map[string]func(*v1alpha1.StorageBackup){
			"there is no PVC":  func(b *v1alpha1.StorageBackup) { b.Spec.PVCRef.Name = "typo" },
			"spec.pvcRef.name": func(b *v1alpha1.StorageBackup) { b.Spec.PVCRef = nil },
			"spec.pvcRef.namespace": func(b *v1alpha1.StorageBackup) {
				b.Spec.PVCRef = &v1alpha1.PVCReference{Namespace: home.Namespace, Name: home.Name}
			},
			"the cluster's namespace": func(b *v1alpha1.StorageBackup) {
				b.Name, b.Labels = good.Status.BackupID, map[string]string{v1alpha1.LabelImported: "true"}
			},
		} {
			backup := harness.Backup("", shop)
			backup.GenerateName = "bad-"
			edit(backup)
			env.Create(backup)
			env.BackupEnds(backup, v1alpha1.BackupFailed)
			assert.Contains(t, backup.Status.Message, want)
		}
		for want, edit := range map[string]func(*v1alpha1.BackupRestoreSpec){
			"the backup needs 1Gi": func(s *v1alpha1.BackupRestoreSpec) {
				s.PVCTemplate.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1G")
			},
			"never touches one": func(s *v1alpha1.BackupRestoreSpec) { s.PVCTemplate.Metadata.Name = shop.Name },
			"spec.pvcTemplate:": func(s *v1alpha1.BackupRestoreSpec) { s.PVCTemplate.Metadata.Name = "Not_A_Name" },
			"spec.targetPool":   func(s *v1alpha1.BackupRestoreSpec) { s.TargetPool = "typo" },
			"spec.targetNode":   func(s *v1alpha1.BackupRestoreSpec) { s.TargetNode = "typo" },
			"spec.clusterName":  func(s *v1alpha1.BackupRestoreSpec) { s.ClusterName = "other" },
		} {
			restore := harness.Restore("", good)
			restore.GenerateName = "bad-"
			edit(&restore.Spec)
			env.Create(restore)
			env.RestoreEnds(restore, v1alpha1.RestoreFailed)
			assert.Contains(t, restore.Status.Message, want)
		}
		assert.Empty(t, effects())
	})

	step(t, env, "a restore goes to the pool, node and size asked for", func(t *testing.T, env *harness.Env) {
		pool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta("spare"), Spec: v1alpha1.StoragePoolSpec{ClusterName: sandbox.ExampleCluster}}
		env.Create(pool)
		env.WaitFor(pool, func() bool { return pool.Status.UUID != "" })
		backup := harness.Backup("across", shop)
		backup.Namespace, backup.Spec.PVCRef.Namespace = sandbox.Namespace, shop.Namespace
		restore, node := harness.Restore("elsewhere", backup), elsewhere(env, shop).Status.UUID
		restore.Spec.TargetPool, restore.Spec.TargetNode = pool.Name, strings.ToUpper(node)
		restore.Spec.PVCTemplate.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
		env.Create(restore, backup)
		restored := env.Restored(restore)
		env.RequireData(restored, data)
		var volume struct{ Size int64 }
		env.REST(http.MethodGet, volumePath(restored)+"/", nil, &volume)
		assert.Equal(t, []any{pool.Status.UUID, node, int64(2 << 30)}, []any{restored.Pool, env.NodeOf(restored), volume.Size})

		pv, source := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: restored.PV}}, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: shop.PV}}
		env.Get(pv)
		env.Get(source)
		assert.Equal(t, []string{"xfs", "simplyblock-simplyblock-" + sandbox.ExampleCluster + "-spare"}, []string{pv.Spec.CSI.FSType, pv.Spec.StorageClassName})
		for key := range source.Spec.CSI.VolumeAttributes {
			assert.Contains(t, pv.Spec.CSI.VolumeAttributes, key)
		}
	})

	step(t, env, "runs are bounded, and a volume has one at a time", func(t *testing.T, env *harness.Env) {
		env.Backend.HoldBackups(true)
		runs := []*v1alpha1.StorageBackup{harness.Backup("a", home), harness.Backup("b", home), harness.Backup("c", marker), harness.Backup("d", shop)}
		for i, want := range []string{"copying", "same volume", "copying", "2 backups at a time"} {
			env.Create(runs[i])
			env.WaitFor(runs[i], func() bool { return strings.Contains(runs[i].Status.Message, want) })
		}
		env.Backend.HoldBackups(false)
		for _, run := range runs {
			env.BackupEnds(run, v1alpha1.BackupDone)
		}
	})

	step(t, env, "an S3 outage loses nothing and makes no twins", func(t *testing.T, env *harness.Env) {
		volume := add(env, "", "outage")
		before := env.BackUp("before", volume)
		env.Backend.SetS3Down(true)
		env.Write(volume, 0, harness.Pattern(2, mebibyte))
		during, restore := harness.Backup("during", volume), harness.Restore("during", before)
		env.Create(during, restore)
		env.BackupEnds(during, v1alpha1.BackupFailed)
		env.RestoreEnds(restore, v1alpha1.RestoreFailed)
		assert.Equal(t, kstatus.FailedStatus, env.KStatus(during))
		env.Backend.SetS3Down(false)
		env.Backend.LoseReplies(1, "/snapshots")
		after := env.BackUp("after", volume)
		assert.Len(t, completedBackups(env, volume), 2)
		awaitSnapshots(t, env, volume, after.Status.SnapshotName)
		for want, backup := range map[int]*v1alpha1.StorageBackup{1: before, 2: after} {
			restore := harness.Restore(backup.Name, backup)
			env.Create(restore)
			env.RequireData(env.Restored(restore), harness.Pattern(want, mebibyte))
		}
		_, err := env.TryREST(http.MethodGet, strings.Replace(volumePath(volume), volume.ID, restore.Status.RestoredLvolID, 1)+"/", nil, nil)
		require.Error(t, err, "the failed restore's volume is deleted")
	})

	step(t, env, "a deleted restore leaves no volume", func(t *testing.T, env *harness.Env) {
		env.Backend.HoldRestores(true)
		restore, effects := harness.Restore("cancelled", &v1alpha1.StorageBackup{ObjectMeta: harness.Meta("a")}), env.Effects()
		env.Create(restore)
		env.WaitFor(restore, func() bool { return restore.Status.RestoredLvolID != "" })
		env.Delete(restore)
		env.Backend.HoldRestores(false)
		env.WaitGone(restore)
		assert.Equal(t, 1, effects()["volume.delete"])
	})

	step(t, env, "Delete takes effect only with the last backup", func(t *testing.T, env *harness.Env) {
		volume := add(env, "", "doomed")
		first, second := env.BackUp("doomed-1", volume), env.BackUp("doomed-2", volume)
		for _, backup := range []*v1alpha1.StorageBackup{second, first} {
			assert.Len(t, completedBackups(env, volume), 2)
			env.Edit(backup, func() { backup.Spec.DeletionPolicy = v1alpha1.DeletionDelete })
			env.Delete(backup)
			env.WaitGone(backup)
			awaitDiscovery(t, env, marker)
			require.Error(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: sandbox.Namespace, Name: backup.Status.BackupID}, &v1alpha1.StorageBackup{}))
		}
		assert.Contains(t, env.WaitForEvent(second, v1alpha1.EventBackupsRetained).Message, "doomed-1 remains")
		assert.Empty(t, completedBackups(env, volume))
		awaitSnapshots(t, env, volume)
	})

	step(t, env, "H20 a pruned backup is adopted, but a reused name gets new data", func(t *testing.T, env *harness.Env) {
		volume := add(env, "", "pruned")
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

	step(t, env, "backups are found again after their namespace is lost", func(t *testing.T, env *harness.Env) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "lost"}}
		env.Create(namespace)
		volume := add(env, "lost", "db")
		found := &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(env.BackUp("gone", volume).Status.BackupID)}
		env.Delete(namespace)
		env.BackupEnds(found, v1alpha1.BackupDone)
		assert.Equal(t, "true", found.Labels[v1alpha1.LabelImported])
		restore := harness.Restore("recovered", found)
		restore.Spec.TargetPool = volume.Pool
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)
	})

	step(t, env, "a backup that the backend folded says so", func(t *testing.T, env *harness.Env) {
		volume := add(env, "", "folded")
		old := env.BackUp("folded", volume)
		own := backUpBehindBallast(env, volume)
		env.BackupEnds(own, v1alpha1.BackupDone)
		attachBackendPolicy(env, volume, backendPolicy{Name: "foreign", Versions: 1})
		env.WaitFor(old, func() bool { return old.Status.Phase == v1alpha1.BackupMerged })
		restore := harness.Restore("too-late", old)
		env.Create(restore)
		env.RestoreEnds(restore, v1alpha1.RestoreFailed)
		assert.Contains(t, restore.Status.Message, "merged")
		assert.Contains(t, backendNames(env, volumePath(volume)+"/snapshots"), own.Status.SnapshotName, "somebody's own snapshot stays")
	})

	step(t, env, "a request without an answer holds back all others", testUnansweredBackup)
	step(t, env, "a clone is refused, and so is a chain that a clone has cut", testCloneBackups)
	step(t, env, "an empty or partial restore is not handed over", testUnfinishedRestores)
	step(t, env, "no backup rests on snapshots that the backend cannot order", testSnapshotsOfOneSecond)
	step(t, env, "a restricted volume is restored only where its workers can be named", testRestrictedRestores)
	step(t, env, "backups that share a number are never good", testSharedNumbers)
}

type backendPolicy struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule,omitempty"`
	Versions int    `json:"versions,omitempty"`
}

func attachBackendPolicy(env *harness.Env, volume harness.Volume, policy backendPolicy) {
	path := "/clusters/" + volume.ClusterID + "/backups/backup-policies/"
	env.REST(http.MethodPost, path, policy, nil)
	var policies []struct{ ID, Name string }
	env.REST(http.MethodGet, path, nil, &policies)
	id := policies[slices.IndexFunc(policies, func(p struct{ ID, Name string }) bool { return p.Name == policy.Name })].ID
	env.REST(http.MethodPost, path+id+"/attach", map[string]string{"target_type": "lvol", "target_id": volume.ID}, nil)
}
