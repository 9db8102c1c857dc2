package scenario_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	day   = 24 * time.Hour
	block = 4096
)

func backupPolicy(name, schedule string) *v1alpha1.BackupPolicy {
	return &v1alpha1.BackupPolicy{
		ObjectMeta: harness.Meta(name),
		Spec:       v1alpha1.BackupPolicySpec{ClusterName: sandbox.ExampleCluster, Schedule: schedule},
	}
}

func follow(env *harness.Env, volume harness.Volume, key, policy string) {
	pvc := claimOf(volume)
	env.Edit(pvc, func() { metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, key, policy) })
}

func awaitChain(t *testing.T, env *harness.Env, volume harness.Volume, kind string, status metav1.ConditionStatus) *v1alpha1.BackupChain {
	t.Helper()
	chain := harness.Chain(volume)
	env.WaitFor(chain, func() bool { return meta.IsStatusConditionPresentAndEqual(chain.Status.Conditions, kind, status) })
	return chain
}

func TestTenDaysOfTheDocumentedSchedule(t *testing.T) {
	t.Parallel()
	m := startTimeMachine(t)
	volume, start := m.AddVolume("db", harness.VolumeOptions{NoPod: true}), m.clock.Now()
	const interval, runs = 15 * time.Minute, 10 * 96
	m.Create(backupPolicy("documented", "15m,4 60m,11 24h,7"))
	for run := range runs {
		m.Write(volume, 0, harness.Pattern(run, block))
		if run == 0 {
			follow(m.Env, volume, v1alpha1.AnnotationBackupPolicy, "documented")
		} else {
			m.advance(t, volume, interval)
		}
		m.awaitRun(t, volume, v1alpha1.BackupDone)
	}

	points := m.awaitPoints(t, volume, 4+11+7)
	chain := harness.Chain(volume)
	m.Env.WaitFor(chain, func() bool { return chain.Status.RestorePoints == 22 && chain.Status.FoldAge == nil })
	assert.Equal(
		t,
		[]v1alpha1.BackupTier{{Interval: "15m", Kept: 4}, {Interval: "60m", Kept: 11}, {Interval: "24h", Kept: 7}},
		chain.Status.Tiers,
	)
	var gaps []time.Duration
	restores := make([]*v1alpha1.BackupRestore, len(points))
	for i := range points {
		if i > 0 {
			gaps = append(gaps, points[i-1].Status.CreatedAt.Sub(points[i].Status.CreatedAt.Time))
		}
		restores[i] = harness.Restore(fmt.Sprint("point-", i), &points[i])
		restores[i].Spec.TargetNode = m.StorageNodes()[i%4].Status.UUID
		m.Create(restores[i])
	}
	const q, h = interval, time.Hour
	assert.Equal(t, []time.Duration{q, q, q, h, h, h, h, h, h, h, h, h, h, h, 12 * h, day, day, day, day, day, day}, gaps)
	for i, restore := range restores {
		m.RequireData(m.Restored(restore), harness.Pattern(int(points[i].Status.CreatedAt.Sub(start)/interval), block))
	}

	links := len(completedBackups(m.Env, volume))
	t.Logf("the chain has %d links", links)
	assert.InDelta(t, 7*96+24, links, 4, "seven days and the margin")
	assert.Equal(t, runs, m.Backend.Stats().Effects["backup.create"])
	awaitSnapshots(t, m.Env, volume, points[0].Status.SnapshotName)
}

func TestBackupPolicies(t *testing.T) {
	t.Parallel()
	m := startTimeMachine(t)
	data := harness.Pattern(1, block)
	attach := func(env *harness.Env, policy *v1alpha1.BackupPolicy) harness.Volume {
		volume := env.AddVolume(policy.Name, harness.VolumeOptions{NoPod: true})
		env.Write(volume, 0, data)
		env.Create(policy)
		follow(env, volume, v1alpha1.AnnotationBackupPolicy, policy.Name)
		return volume
	}
	// Each step detaches its policies, so that its volumes stay out of the later ones.
	m.AddVolume("plain", harness.VolumeOptions{NoPod: true})
	run := func(name string, test func(*testing.T, *harness.Env)) {
		require.True(t, t.Run(name, func(t *testing.T) {
			defer m.Backend.ClearFaults()
			defer func() {
				if t.Failed() {
					t.Log(m.For(t).Kubectl("get", "storagebackups,backupchains", "--all-namespaces", "-o", "wide"))
				}
			}()
			test(t, m.For(t))
			m.For(t).Kubectl("annotate", "pvc", "--all", v1alpha1.AnnotationBackupPolicy+"-")
		}))
	}
	days := func(t *testing.T, volume harness.Volume, count int, phase v1alpha1.BackupPhase) {
		for range count {
			m.advance(t, volume, day)
			m.awaitRun(t, volume, phase)
		}
	}

	run("a malformed setting is refused with its position", func(t *testing.T, env *harness.Env) {
		err := env.Client.Create(t.Context(), backupPolicy("bad", "15m,4 1hour,11"))
		require.ErrorContains(t, err, "position 7")
		require.ErrorContains(t, err, "15m,4 60m,11 24h,7")
		policy := backupPolicy("bad", "1h,2 15m,4")
		policy.Spec.MaxAge = "1h30m"
		require.ErrorContains(t, env.Client.Create(t.Context(), policy), "position 3")
		policy.Spec.MaxAge, policy.Spec.MaxVersions = "", 3
		env.Create(policy)
		env.WaitFor(policy, func() bool { return policy.Status.Phase == v1alpha1.PolicyFailed })
		assert.Contains(t, policy.Status.Message, "position 6")
		env.Edit(policy, func() { policy.Spec.Schedule = "15m,4 1h,2" })
		env.WaitFor(policy, func() bool { return meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ConditionCapped) })
		assert.Equal(t, v1alpha1.PolicyActive, policy.Status.Phase)
	})

	run("a chain that a removed node made says that it only grows", func(t *testing.T, env *harness.Env) {
		policy := backupPolicy("stranded", "1d,3")
		volume := attach(env, policy)
		m.awaitRun(t, volume, v1alpha1.BackupDone)
		days(t, volume, 1, v1alpha1.BackupDone)
		retireNodeOf(t, env, volume)
		days(t, volume, 1, v1alpha1.BackupDone)
		effects := env.Effects()
		env.Edit(policy, func() { policy.Spec.Schedule = "1d,1" })
		assert.Contains(t, env.WaitForEvent(getClaim(env, volume), v1alpha1.ReasonChainGrowing).Message, "was removed")
		assert.Equal(t, 1.0, gaugeOf(t, "ballast_backup_chain_growing", volume)) //nolint:testifylint // A flag is exact.
		restore := harness.Restore("stranded-back", &m.awaitPoints(t, volume, 1)[0])
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)
		assert.Zero(t, effects()["policy.attach"], "a fold would never end, and would block restores")
	})

	run("H23 backups outlive a renamed policy and their PVC", func(t *testing.T, env *harness.Env) {
		env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
		tracked := map[string]string{"app.kubernetes.io/instance": "apps"}
		volume := env.AddVolume("db", harness.VolumeOptions{Namespace: "shop", NoPod: true})
		shared, own := backupPolicy("daily", "1d,5"), backupPolicy("renamed", "1d,2")
		shared.Labels, shared.Annotations, own.Namespace = tracked, tracked, "shop"
		env.Create(shared, own)
		follow(env, volume, v1alpha1.AnnotationLegacyBackupPolicy, "daily")
		first := m.awaitRun(t, volume, v1alpha1.BackupDone)
		assert.Equal(t, map[string]string{v1alpha1.LabelScheduled: "true"}, first.Labels)
		assert.Empty(t, first.Annotations)
		assert.Empty(t, first.OwnerReferences)
		env.WaitFor(shared, func() bool { return len(shared.Status.AttachedLvols) == 1 })

		t.Log("five missed runs are made up once")
		m.advance(t, volume, 5*day)
		m.awaitRun(t, volume, v1alpha1.BackupDone)
		days(t, volume, 1, v1alpha1.BackupDone)
		env.Delete(shared)
		awaitChain(t, env, volume, v1alpha1.ConditionOverdue, metav1.ConditionTrue)
		assert.Len(t, completedBackups(env, volume), 3)
		m.awaitPoints(t, volume, 3)

		follow(env, volume, v1alpha1.AnnotationBackupPolicy, "renamed")
		m.awaitPoints(t, volume, 2)
		deleteVolume(t, env, volume)
		chain := harness.Chain(volume)
		env.WaitFor(chain, func() bool { return len(chain.Status.Snapshots) == 0 && chain.Status.FoldAge == nil })
		restore := harness.Restore("db", &m.awaitPoints(t, volume, 2)[1])
		env.Create(restore)
		env.Restored(restore)
	})

	run("H25 eight days of failures keep all that is good", func(t *testing.T, env *harness.Env) {
		policy := backupPolicy("failing", "1d,7")
		policy.Spec.MaxAge = "7d"
		volume := attach(env, policy)
		oldest := m.awaitRun(t, volume, v1alpha1.BackupDone)
		days(t, volume, 2, v1alpha1.BackupDone)
		effects := env.Effects()
		env.Backend.FailBackups(backend.Always)
		days(t, volume, 8, v1alpha1.BackupFailed)
		awaitChain(t, env, volume, v1alpha1.ConditionOverdue, metav1.ConditionTrue)
		env.WaitForEvent(getClaim(env, volume), v1alpha1.ReasonBackupOverdue)
		env.WaitFor(policy, func() bool { return strings.HasSuffix(policy.Status.Message, "/failing by 7d") })
		assert.True(t, meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ConditionBehind))
		assert.Equal(t, 1.0, gaugeOf(t, "ballast_backup_overdue", volume)) //nolint:testifylint // A flag is exact.
		harness.Eventually(t, func() error {
			if failed := len(m.points(t, volume, v1alpha1.BackupFailed)); failed != 3 {
				return fmt.Errorf("%d failures are kept", failed)
			}
			return nil
		})
		m.awaitPoints(t, volume, 3)
		assert.Zero(t, effects()["backup.fold"]+effects()["policy.attach"])
		restore := harness.Restore("oldest", oldest)
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)

		t.Log("a failed run is tried again before the next day")
		env.Backend.ClearFaults()
		m.advance(t, volume, 15*time.Minute)
		m.awaitRun(t, volume, v1alpha1.BackupDone)
		awaitChain(t, env, volume, v1alpha1.ConditionOverdue, metav1.ConditionFalse)
	})

	run("retention waits for a restore, and never reaches a manual backup", func(t *testing.T, env *harness.Env) {
		policy := backupPolicy("overlap", "1d,4")
		volume := attach(env, policy)
		m.awaitRun(t, volume, v1alpha1.BackupDone)
		days(t, volume, 3, v1alpha1.BackupDone)
		points, effects := m.awaitPoints(t, volume, 4), env.Effects()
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

		manual := env.BackUp("manual", volume)
		days(t, volume, 10, v1alpha1.BackupDone)
		m.awaitPoints(t, volume, 2)
		assert.Equal(t, 3, effects()["backup.fold"])
		restore = harness.Restore("manual", manual)
		env.Create(restore)
		env.RequireData(env.Restored(restore), data)

		t.Log("H20: nor for a week after its deletion, in which it can be had back")
		env.Delete(manual)
		env.WaitGone(manual)
		days(t, volume, 2, v1alpha1.BackupDone)
		m.awaitPoints(t, volume, 1)
		back := &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(manual.Status.BackupID), Spec: manual.Spec}
		back.Labels = map[string]string{v1alpha1.LabelImported: "true"}
		env.Create(back)
		env.BackupEnds(back, v1alpha1.BackupDone)
		assert.Equal(t, 3, effects()["backup.fold"])
		env.Get(chain)
		assert.False(t, backupchain.Dropped(&chain.Status).Has(back.Status.S3ID))

		t.Log("a fold that no chain remembers is ended")
		env.REST(
			http.MethodPost,
			"/clusters/"+volume.ClusterID+"/backups/backup-policies/",
			map[string]string{"name": backupchain.MergePolicy(volume.ID), "age": "1d"},
			nil,
		)
		harness.Eventually(t, func() error {
			if names := backendNames(env, "/clusters/"+volume.ClusterID+"/backups/backup-policies/"); len(names) > 0 {
				return fmt.Errorf("the backend has the policies %q", names)
			}
			return nil
		})
	})

	run("H26 a missing policy, a hung backup and a damaged one are all told", func(t *testing.T, env *harness.Env) {
		volume := env.AddVolume(
			"h26",
			harness.VolumeOptions{NoPod: true, Annotations: map[string]string{v1alpha1.AnnotationBackupPolicy: "tested"}},
		)
		env.Write(volume, 0, data)
		chain := awaitChain(t, env, volume, v1alpha1.ConditionOverdue, metav1.ConditionTrue)
		assert.Equal(t, []string{v1alpha1.Never, v1alpha1.Never}, []string{chain.Status.LastGoodBackup, chain.Status.LastVerifiedBackup})
		assert.Contains(t, env.WaitForEvent(getClaim(env, volume), v1alpha1.ReasonPolicyUnusable).Message, "is not in namespace")
		assert.Zero(t, gaugeOf(t, "ballast_backup_last_success_timestamp_seconds", volume))

		env.Backend.HoldBackups(true)
		policy := backupPolicy("tested", "1d,3")
		policy.Spec.TestRestoreInterval, policy.Spec.ActiveDeadlineSeconds = "1d", new(int32(600))
		env.Create(policy)
		hung := m.awaitRun(t, volume, v1alpha1.BackupInProgress)
		m.advance(t, volume, time.Hour)
		env.BackupEnds(hung, v1alpha1.BackupFailed)
		assert.Contains(t, hung.Status.Message, "not done within 10m")
		effects := env.Effects()
		env.Backend.HoldBackups(false)
		good := m.awaitRun(t, volume, v1alpha1.BackupDone)
		env.WaitFor(chain, func() bool { return chain.Status.LastVerifiedBackup == m.clock.Now().UTC().Format(time.RFC3339) })
		assert.InDelta(t, m.clock.Now().Unix(), gaugeOf(t, "ballast_backup_last_verified_timestamp_seconds", volume), 0)
		awaitChain(t, env, volume, v1alpha1.ConditionVerified, metav1.ConditionTrue)

		require.NoError(t, env.Backend.CorruptBackup(t.Context(), good.Status.BackupID))
		days(t, volume, 1, v1alpha1.BackupDone)
		chain = awaitChain(t, env, volume, v1alpha1.ConditionVerified, metav1.ConditionFalse)
		assert.Equal(t, good.Status.CreatedAt.UTC().Format(time.RFC3339), chain.Status.LastVerifiedBackup)
		env.WaitForEvent(getClaim(env, volume), v1alpha1.ReasonTestRestoreFailed)
		harness.Eventually(t, func() error {
			if e := effects(); e["volume.create"] != 2 || e["volume.delete"] != 2 {
				return fmt.Errorf("a scratch volume is left: %v", e)
			}
			return nil
		})
	})

	run("a policy taken over does not back up twice", func(t *testing.T, env *harness.Env) {
		volume := env.AddVolume("inherited", harness.VolumeOptions{NoPod: true})
		attachBackendPolicy(env, volume, backendPolicy{Name: "inherited", Schedule: "1d,3"})
		auto := m.awaitPoints(t, volume, 1)[0]
		policy := backupPolicy("inherited", "1d,1")
		policy.Finalizers = []string{v1alpha1.FinalizerPolicy}
		env.Create(policy)
		follow(env, volume, v1alpha1.AnnotationBackupPolicy, policy.Name)
		env.WaitFor(policy, func() bool { return len(policy.Status.AttachedLvols) == 1 })
		assert.Empty(t, policy.Finalizers)
		assert.NotContains(t, backendNames(env, "/clusters/"+volume.ClusterID+"/backups/backup-policies/"), "inherited")
		effects := env.Effects()
		m.advance(t, volume, day)
		ours := m.awaitRun(t, volume, v1alpha1.BackupDone)
		env.WaitGone(&auto)
		awaitSnapshots(t, env, volume, ours.Status.SnapshotName)
		assert.Equal(t, 1, effects()["backup.create"])
	})
}

// retireNodeOf moves a volume, which must be alone on its node, and removes that node in the backend.
func retireNodeOf(t *testing.T, env *harness.Env, volume harness.Volume) {
	t.Helper()
	cluster, old := "/clusters/"+volume.ClusterID, env.NodeOf(volume)
	var record struct{ NQN string }
	env.REST(http.MethodGet, volumePath(volume)+"/", nil, &record)
	target := map[string]string{"target_node_id": elsewhere(env, volume).Status.UUID}
	migrations := cluster + "/subsystems/" + record.NQN + "/migrations/"
	migration := path.Base(env.REST(http.MethodPost, migrations, target, nil))
	env.REST(http.MethodPost, migrations+migration+"/continue", struct{}{}, nil)
	harness.Eventually(t, func() error {
		_, err := env.TryREST(http.MethodDelete, cluster+"/storage-nodes/"+old+"/", nil, nil)
		return err
	})
	harness.Eventually(t, func() error {
		var node, whole struct{ Status string }
		env.REST(http.MethodGet, cluster+"/storage-nodes/"+old+"/", nil, &node)
		_, err := env.TryREST(http.MethodGet, cluster+"/", nil, &whole)
		if err != nil || node.Status+" "+whole.Status != "removed active" {
			return fmt.Errorf("the node is %s, and the cluster %s", node.Status, whole.Status)
		}
		return nil
	})
}

// gaugeOf reads a metric of the controllers that run in this process.
func gaugeOf(t *testing.T, name string, volume harness.Volume) float64 {
	t.Helper()
	families, err := metrics.Registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name && strings.Contains(metric.String(), volume.ID) {
				return metric.GetGauge().GetValue()
			}
		}
	}
	require.FailNow(t, "no such metric", name)
	return 0
}
