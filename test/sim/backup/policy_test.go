package backup_test

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func backupPolicy(name, schedule string) *v1alpha1.BackupPolicy {
	return &v1alpha1.BackupPolicy{
		ObjectMeta: harness.Meta(name),
		Spec:       v1alpha1.BackupPolicySpec{ClusterName: sandbox.ExampleCluster, Schedule: schedule},
	}
}

// attach creates a policy, and a volume of the same name that follows it.
func attach(t *testing.T, env *sim.Env, policy *v1alpha1.BackupPolicy, data []byte) (*schedule, harness.Volume) {
	t.Helper()
	s := watchSchedule(t, env, filledVolume(env, policy.Name, data), policy.Name)
	env.Create(policy)
	s.follow(policy.Name)
	return s, s.volume
}

func awaitChain(env *sim.Env, volume harness.Volume, kind string, status metav1.ConditionStatus) *v1alpha1.BackupChain {
	chain := harness.Chain(volume)
	env.WaitFor(chain, func() bool { return meta.IsStatusConditionPresentAndEqual(chain.Status.Conditions, kind, status) })
	return chain
}

func TestPolicyWithFallingIntervalsFailsWithTheirPosition(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		policy := backupPolicy("bad", "1h,2 15m,4")
		policy.Spec.MaxVersions = 3
		env.Create(policy)
		env.WaitFor(policy, func() bool { return policy.Status.Phase == v1alpha1.PolicyFailed })
		assert.Contains(t, policy.Status.Message, "position 6")
		env.Edit(policy, func() { policy.Spec.Schedule = "15m,4 1h,2" })
		env.WaitFor(policy, func() bool { return meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ConditionCapped) })
		assert.Equal(t, v1alpha1.PolicyActive, policy.Status.Phase)
	})
}

func TestPolicyLeavesAPVCAloneThatDoesNotNameIt(t *testing.T) {
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		plain := filledVolume(env, "plain", data)
		s, _ := attach(t, env, backupPolicy("other", "1d,3"), data)
		s.nextRun(v1alpha1.BackupDone)
		s.days(1)
		assert.Empty(t, completedBackups(env, plain))
	})
}

func TestPolicySaysThatAChainFromARemovedNodeOnlyGrows(t *testing.T) {
	sim.Simulate(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		policy := backupPolicy("stranded", "1d,3")
		s, volume := attach(t, env, policy, data)
		s.nextRun(v1alpha1.BackupDone)
		s.days(1)
		retireNodeOf(env, volume)
		s.days(1)
		effects := env.Effects()
		env.Edit(policy, func() { policy.Spec.Schedule = "1d,1" })
		assert.Contains(t, env.WaitForEvent(getPVC(env, volume), v1alpha1.ReasonChainGrowing).Message, "was removed")
		assert.InDelta(t, 1, s.gauge("ballast_backup_chain_growing"), 0)
		restore := harness.Restore("stranded-back", &s.awaitPoints(1)[0])
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)
		assert.Zero(t, effects()["policy.attach"], "a merge would never end, and would block restores")
	})
}

func TestPolicyBackupsOutliveARenamedPolicyAndTheirPVC(t *testing.T) {
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
		tracked := map[string]string{"app.kubernetes.io/instance": "apps"}
		volume := env.AddVolume("db", harness.VolumeOptions{Namespace: "shop", NoPod: true})
		s := watchSchedule(t, env, volume, "daily")
		shared, own := backupPolicy("daily", "1d,5"), backupPolicy("renamed", "1d,2")
		shared.Labels, shared.Annotations, own.Namespace = tracked, tracked, "shop"
		env.Create(shared, own)
		env.Annotate(harness.PVC(volume), v1alpha1.AnnotationLegacyBackupPolicy, "daily")
		first := s.nextRun(v1alpha1.BackupDone)
		assert.Equal(t, map[string]string{v1alpha1.LabelScheduled: "true"}, first.Labels)
		assert.Equal(t, []string{v1alpha1.AnnotationRequestedBy}, slices.Collect(maps.Keys(first.Annotations)))
		assert.Empty(t, first.OwnerReferences)
		env.WaitFor(shared, func() bool { return len(shared.Status.AttachedLvols) == 1 })

		t.Log("five missed runs are made up once")
		s.skip(5 * day)
		s.nextRun(v1alpha1.BackupDone)
		s.days(1)
		env.Delete(shared)
		awaitChain(env, volume, v1alpha1.ConditionOverdue, metav1.ConditionTrue)
		assert.Len(t, completedBackups(env, volume), 3)
		s.awaitPoints(3)

		s.follow("renamed")
		s.awaitPoints(2)
		deleteVolume(env, volume)
		chain := harness.Chain(volume)
		env.WaitFor(chain, func() bool { return len(chain.Status.Snapshots) == 0 && chain.Status.FoldAge == nil })
		restore := harness.Restore("db", &s.awaitPoints(2)[1])
		env.Create(restore)
		env.Restored(restore)
	})
}

func TestPolicyKeepsAllThatIsGoodThroughEightDaysOfFailures(t *testing.T) {
	sim.Simulate(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		policy := backupPolicy("failing", "1d,7")
		policy.Spec.MaxAge = "7d"
		s, volume := attach(t, env, policy, data)
		oldest := s.nextRun(v1alpha1.BackupDone)
		s.days(2)
		effects := env.Effects()
		env.Backend.FailBackups(backend.Always)
		for range 8 {
			s.skip(day) // A running operator would try again every quarter of an hour, which takes long to simulate.
			s.nextRun(v1alpha1.BackupFailed)
		}
		awaitChain(env, volume, v1alpha1.ConditionOverdue, metav1.ConditionTrue)
		env.WaitForEvent(getPVC(env, volume), v1alpha1.ReasonBackupOverdue)
		env.WaitFor(policy, func() bool { return strings.HasSuffix(policy.Status.Message, "/failing by 7d") })
		assert.True(t, meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ConditionBehind))
		assert.InDelta(t, 1, s.gauge("ballast_backup_overdue"), 0)
		s.awaitCount(v1alpha1.BackupFailed, 3)
		s.awaitPoints(3)
		assert.Zero(t, effects()["backup.fold"]+effects()["policy.attach"])
		restore := harness.Restore("oldest", oldest)
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)

		t.Log("a failed run is tried again before the next day")
		env.Backend.ClearFaults()
		cleared := time.Now()
		s.last = awaitChain(env, volume, v1alpha1.ConditionOverdue, metav1.ConditionTrue).Status.LastRunAt
		s.nextRun(v1alpha1.BackupDone)
		assert.WithinDuration(t, cleared, s.last.Time, 16*time.Minute)
		awaitChain(env, volume, v1alpha1.ConditionOverdue, metav1.ConditionFalse)
	})
}

func TestPolicyRetentionWaitsForARestore(t *testing.T) {
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		policy := backupPolicy("overlap", "1d,4")
		s, volume := attach(t, env, policy, data)
		s.nextRun(v1alpha1.BackupDone)
		s.days(3)
		points, effects := s.awaitPoints(4), env.Effects()
		env.Backend.HoldRestores(true)
		restore := harness.Restore("slow", &points[2])
		env.Create(restore)
		env.WaitFor(restore, func() bool { return restore.Status.RestoredLvolID != "" })
		env.Edit(policy, func() { policy.Spec.Schedule = "1d,1" })
		chain := harness.Chain(volume)
		env.WaitFor(chain, func() bool { return chain.Status.RestorePoints == 2 && len(chain.Status.Dropped) == 2 })
		assert.Zero(t, effects()["policy.create"])
		env.Backend.HoldRestores(false)
		env.RequireData(env.Restored(restore), data)
		env.WaitFor(chain, func() bool { return effects()["backup.fold"] == 3 && chain.Status.FoldAge == nil })
	})
}

func TestPolicyRetentionSparesAManualBackupEvenAfterItsDeletion(t *testing.T) {
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		s, volume := attach(t, env, backupPolicy("spared", "1d,1"), data)
		s.nextRun(v1alpha1.BackupDone)
		chain, effects := harness.Chain(volume), env.Effects()
		manual := env.BackUp("manual", volume)
		s.days(10)
		s.awaitPoints(2)
		assert.Zero(t, effects()["backup.fold"])
		restore := harness.Restore("manual", manual)
		restore.Spec.PVCTemplate.Metadata.Annotations = map[string]string{v1alpha1.AnnotationBackupPolicy: ""}
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)

		t.Log("for a week after its deletion it can be had back")
		env.Delete(manual)
		env.WaitGone(manual)
		s.days(2)
		s.awaitPoints(1)
		back := &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(manual.Status.BackupID), Spec: manual.Spec}
		back.Labels = map[string]string{v1alpha1.LabelImported: "true"}
		env.Create(back)
		env.BackupEnds(back, v1alpha1.BackupDone)
		assert.Zero(t, effects()["backup.fold"])
		env.Get(chain)
		assert.False(t, backupchain.Dropped(&chain.Status).Has(back.Status.S3ID))
	})
}

func TestPolicyForAMergeThatNoChainRemembersIsDeleted(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		volume := filledVolume(env, "db", harness.Pattern(1, block))
		env.BackUp("db", volume)
		env.REST(http.MethodPost, policiesPath(volume), map[string]string{"name": backupchain.MergePolicy(volume.ID), "age": "1d"}, nil)
		env.Eventually(func() error {
			if names := env.BackendNames(policiesPath(volume)); len(names) > 0 {
				return fmt.Errorf("the backend has the policies %q", names)
			}
			return nil
		})
	})
}

func TestPolicyReportsItsAbsenceAHungBackupAndADamagedOne(t *testing.T) {
	sim.Simulate(t, longRun(), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		volume := filledVolume(env, "db-tested", data)
		s := watchSchedule(t, env, volume, "tested")
		s.follow("tested")
		chain := awaitChain(env, volume, v1alpha1.ConditionOverdue, metav1.ConditionTrue)
		assert.Equal(t, []string{v1alpha1.Never, v1alpha1.Never}, []string{chain.Status.LastGoodBackup, chain.Status.LastVerifiedBackup})
		assert.Contains(t, env.WaitForEvent(getPVC(env, volume), v1alpha1.ReasonPolicyUnusable).Message, "is not in namespace")
		assert.Zero(t, s.gauge("ballast_backup_last_success_timestamp_seconds"))

		env.Backend.HoldBackups(true)
		policy := backupPolicy("tested", "1d,3")
		policy.Spec.TestRestoreInterval, policy.Spec.ActiveDeadlineSeconds = "1d", new(int32(600))
		env.Create(policy)
		hung := s.nextRun(v1alpha1.BackupInProgress)
		env.BackupEnds(hung, v1alpha1.BackupFailed)
		assert.Contains(t, hung.Status.Message, "not done within 10m")
		effects := env.Effects()
		env.Backend.HoldBackups(false)
		good := s.nextRun(v1alpha1.BackupDone)
		assert.Equal(t, hung.Status.BackupID, good.Status.PrevBackupID, "it skips no backup that the backend completed late")
		env.WaitFor(chain, func() bool {
			return chain.Status.LastVerifiedBackup == good.Status.CreatedAt.UTC().Format(time.RFC3339)
		})
		assert.InDelta(t, good.Status.CreatedAt.Unix(), s.gauge("ballast_backup_last_verified_timestamp_seconds"), 0)
		awaitChain(env, volume, v1alpha1.ConditionVerified, metav1.ConditionTrue)

		require.NoError(t, env.Backend.CorruptBackup(t.Context(), good.Status.BackupID))
		chain = awaitChain(env, volume, v1alpha1.ConditionVerified, metav1.ConditionFalse)
		assert.Equal(t, good.Status.CreatedAt.UTC().Format(time.RFC3339), chain.Status.LastVerifiedBackup)
		env.WaitForEvent(getPVC(env, volume), v1alpha1.ReasonTestRestoreFailed)
		s.awaitPoints(0)
		env.Eventually(func() error {
			if e := effects(); e["volume.create"] < 2 || e["volume.delete"] != e["volume.create"] {
				return fmt.Errorf("a scratch volume is left: %v", e)
			}
			return nil
		})
	})
}

func TestPolicyThatIsTakenOverDoesNotBackUpTwice(t *testing.T) {
	sim.Run(t, longRun(), func(t *testing.T, env *sim.Env) {
		volume := env.AddVolume("inherited", harness.VolumeOptions{NoPod: true})
		s := watchSchedule(t, env, volume, "inherited")
		attachBackendPolicy(env, volume, backendPolicy{Name: "inherited", Schedule: "1d,3"})
		auto := s.awaitPoints(1)[0]
		policy := backupPolicy("inherited", "1d,1")
		policy.Finalizers = []string{v1alpha1.FinalizerPolicy}
		env.Create(policy)
		s.follow(policy.Name)
		env.WaitFor(policy, func() bool { return len(policy.Status.AttachedLvols) == 1 })
		assert.Empty(t, policy.Finalizers)
		assert.NotContains(t, env.BackendNames(policiesPath(volume)), "inherited")
		effects := env.Effects()
		ours := s.nextRun(v1alpha1.BackupDone)
		assert.WithinDuration(t, auto.Status.CreatedAt.Add(day), ours.Status.CreatedAt.Time, time.Hour)
		env.WaitGone(&auto)
		awaitSnapshots(env, volume, ours.Status.SnapshotName)
		assert.Equal(t, 1, effects()["backup.create"])
	})
}

// retireNodeOf migrates a volume, which must be alone on its node, and removes that node in the backend.
func retireNodeOf(env *sim.Env, volume harness.Volume) {
	cluster, old := "/clusters/"+volume.ClusterID, env.NodeOf(volume)
	var record struct{ NQN string }
	env.REST(http.MethodGet, harness.VolumePath(volume)+"/", nil, &record)
	target := map[string]string{"target_node_id": env.Elsewhere(volume).Status.UUID}
	migrations := cluster + "/subsystems/" + record.NQN + "/migrations/"
	migration := path.Base(env.REST(http.MethodPost, migrations, target, nil))
	env.REST(http.MethodPost, migrations+migration+"/continue", struct{}{}, nil)
	env.Eventually(func() error {
		_, err := env.TryREST(http.MethodDelete, cluster+"/storage-nodes/"+old+"/", nil, nil)
		return err
	})
	env.Eventually(func() error {
		var node, whole struct{ Status string }
		env.REST(http.MethodGet, cluster+"/storage-nodes/"+old+"/", nil, &node)
		_, err := env.TryREST(http.MethodGet, cluster+"/", nil, &whole)
		if err != nil || node.Status+" "+whole.Status != "removed active" {
			return fmt.Errorf("the node is %s, and the cluster %s", node.Status, whole.Status)
		}
		return nil
	})
}
