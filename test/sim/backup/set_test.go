package backup_test

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// application is a database on two PVCs. Unless it is frozen, it writes a rising number to one and then the other, whenever the
// operator calls the backend. So two snapshots hold the same number only if it was frozen for both.
type application struct {
	env       *sim.Env
	data, log harness.Volume

	mu       sync.Mutex
	frozen   bool
	number   byte
	commands []string
	// onFreeze, if set, runs once the application is frozen. Its error is that of the freeze.
	onFreeze func() error
}

var hooks = v1alpha1.BackupHooks{Freeze: "freeze", Thaw: "thaw"}

func runApplication(t *testing.T, test func(*testing.T, *sim.Env, *application)) {
	t.Helper()
	var running atomic.Pointer[application]
	options := longRun()
	options.WrapBackend = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if app := running.Load(); app != nil && harness.Route(r) == "POST /clusters/*/storage-pools/*/volumes/*/snapshots" {
				app.write(t)
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		app := &application{env: env}
		app.data, app.log = env.AddApplication("crm")
		running.Store(app)
		test(t, env, app)
	})
}

func (a *application) write(t *testing.T) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.number++; !a.frozen {
		for _, volume := range []harness.Volume{a.data, a.log} {
			// It fails once the namespace is lost.
			if device, err := a.env.Backend.OpenVolume(volume.ID, a.env.Testbed.Workers.Connected(volume.ID)); err == nil {
				_, err = device.WriteAt([]byte{a.number}, 0)
				assert.NoError(t, errors.Join(err, device.Close()))
			}
		}
	}
}

func (a *application) run(_ client.ObjectKey, command string) error {
	a.mu.Lock()
	a.frozen, a.commands = command == hooks.Freeze, append(a.commands, command)
	then := a.onFreeze
	a.mu.Unlock()
	if command == hooks.Freeze && then != nil {
		return then()
	}
	return nil
}

func (a *application) state() (frozen bool, commands []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.frozen, slices.Clone(a.commands)
}

func numberIn(t *testing.T, env *sim.Env, pvc string) byte {
	t.Helper()
	device, err := env.Testbed.OpenVolume(t.Context(), client.ObjectKey{Namespace: "crm", Name: pvc})
	require.NoError(t, err)
	number := []byte{0}
	_, err = device.ReadAt(number, 0)
	require.NoError(t, errors.Join(err, device.Close()))
	return number[0]
}

func setsIn(t *testing.T, env *sim.Env, namespace, policy string) []v1alpha1.BackupSet {
	t.Helper()
	sets, err := backupchain.SetsOf(t.Context(), env.Client, namespace, policy)
	require.NoError(t, err)
	return sets
}

func awaitLastSet(env *sim.Env, policy *v1alpha1.BackupPolicy) v1alpha1.SetSummary {
	before := ptr.Deref(policy.Status.LastSet, v1alpha1.SetSummary{}).Name
	env.WaitFor(policy, func() bool { return policy.Status.LastSet != nil && policy.Status.LastSet.Name != before })
	return *policy.Status.LastSet
}

func TestPVCsThatShareAPolicyAreSnapshottedTogetherBeforeAnyUpload(t *testing.T) {
	options := sim.WithVolumes(5)
	options.OperatorArgs = []string{"--max-concurrent-backups=2"}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		for _, volume := range env.Volumes {
			env.Annotate(harness.PVC(volume), v1alpha1.AnnotationBackupPolicy, "shared")
		}
		env.Backend.HoldBackups(true)
		policy, effects := backupPolicy("shared", "10m,3"), env.Effects()
		env.Create(policy)
		env.Eventually(func() error {
			if effects()["backup.create"] == 0 {
				return errors.New("no upload has begun")
			}
			return nil
		})
		assert.Equal(t, 5, effects()["snapshot.create"])
		env.Pass(time.Minute)
		assert.Equal(t, 2, effects()["backup.create"], "the limit holds for the uploads")
		env.Backend.HoldBackups(false)

		for range 5 {
			last := awaitLastSet(env, policy)
			assert.Equal(t, v1alpha1.SetDone, last.Phase)
			assert.Less(t, last.Spread.Duration, time.Second)
			assert.False(t, last.Consistent, "without hooks")
		}
		assert.Equal(t, 25, effects()["backup.create"])
		assert.Len(t, setsIn(t, env, sandbox.Namespace, "shared"), retention.SetAttempts)
	})
}

func TestAFrozenApplicationComesBackWholeAfterItsNamespaceIsLost(t *testing.T) {
	runApplication(t, func(t *testing.T, env *sim.Env, app *application) {
		env.Create(harness.ApplicationPolicy("crm", nil))
		assert.Contains(t, env.Plugin("backup", "create-set", "crm/db"), "need not be consistent")
		env.Plugin("backup", "restore-set", "crm/db", "--suffix=-torn")
		require.NotEqual(t, numberIn(t, env, "data-torn"), numberIn(t, env, "log-torn"), "the application must be able to show a tear")
		for _, name := range []string{"data-torn", "log-torn"} {
			deleteVolume(env, env.VolumeOf("crm", name))
		}

		policy := harness.ApplicationPolicy("crm", nil)
		env.Pods.Allow(app.run)
		env.Edit(policy, func() { policy.Spec.Hooks, policy.Spec.Schedule = &hooks, "1d,3" })
		env.WaitFor(policy, func() bool { return policy.Status.LastSet != nil && policy.Status.LastSet.Consistent })
		_, commands := app.state()
		assert.Equal(t, []string{"freeze", "thaw"}, commands)
		assert.Contains(t, env.PluginFails("backup", "restore-set", "crm/db"), "exists")

		env.Delete(harness.Namespace("crm"))
		env.WaitGone(harness.Namespace("crm"))
		assert.Contains(t, env.Plugin("backup", "restore-set", "crm/db"), "consistent.")
		assert.Equal(t, numberIn(t, env, "data"), numberIn(t, env, "log"))
		assert.NotZero(t, numberIn(t, env, "data"))

		t.Log("its policy is back too")
		again := &v1alpha1.BackupPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "crm", Name: "db"}}
		env.WaitFor(again, func() bool { return len(again.Status.AttachedLvols) == 2 })
		assert.Equal(t, policy.Spec, again.Spec)
	})
}

func TestASetIsNeverConsistentUnlessItsFreezeHeldAndAlwaysThaws(t *testing.T) {
	for name, tc := range map[string]struct {
		onFreeze func(*sim.Env) error
		says     string
	}{
		"no rights":        {nil, "ballast-backup-hooks"},
		"the freeze fails": {func(*sim.Env) error { return errors.New("no \x1b[2J such table") }, `no \x1b[2J such table`},
		"the snapshots take too long": {func(env *sim.Env) error {
			env.Backend.SetSlow(15 * time.Second)
			return nil
		}, "did not stay frozen"},
		"a snapshot is refused": {func(env *sim.Env) error {
			env.Backend.Refuse(1, "POST /api/v2/clusters/{cluster_id}/storage-pools/{pool_id}/volumes/{volume_id}/snapshots")
			return nil
		}, "could not be taken with the others"},
		"a snapshot is taken again": {func(env *sim.Env) error {
			env.Backend.CrowdSnapshots(1)
			return nil
		}, "apart from the others"},
		"the operator is killed": {func(env *sim.Env) error { return env.Operator.KillOperator() }, "interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			runApplication(t, func(t *testing.T, env *sim.Env, app *application) {
				if tc.onFreeze != nil {
					app.onFreeze = func() error { return tc.onFreeze(env) }
					env.Pods.Allow(app.run)
				}
				policy := harness.ApplicationPolicy("crm", hooks.DeepCopy())
				policy.Spec.Hooks.TimeoutSeconds = new(int32(10))
				set := harness.Set("run", policy)
				env.Create(policy, set)
				env.SetEnds(set, v1alpha1.SetFailed)
				assert.Contains(t, set.Status.Message, tc.says)
				assert.False(t, set.Status.Consistent)
				frozen, _ := app.state()
				assert.False(t, frozen)

				for _, member := range set.Status.Members {
					env.BackupEnds(&v1alpha1.StorageBackup{ObjectMeta: metav1.ObjectMeta{Namespace: "crm", Name: member.Backup}}, v1alpha1.BackupDone)
				}
				env.PluginFails("backup", "restore-set", "crm/db", "--suffix=-new")
				env.WaitFor(policy, func() bool { return meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ConditionStalled) })
			})
		})
	}
}

func TestSetsThatFailAreRepeatedAndNeverDisplaceWholeOnes(t *testing.T) {
	prereq.Long(t)
	runApplication(t, func(t *testing.T, env *sim.Env, app *application) {
		s := watchSchedule(t, env, app.data, "db")
		env.Pods.Allow(app.run)
		policy := harness.ApplicationPolicy("crm", &hooks)
		policy.Spec.Schedule = "1d,2"
		env.Create(policy)
		whole := []string{awaitLastSet(env, policy).Name, awaitLastSet(env, policy).Name}

		env.Pods.Allow(nil)
		for range 3 {
			first := awaitLastSet(env, policy)
			awaitLastSet(env, policy)
			assert.WithinDuration(t, first.TakenAt.Add(30*time.Minute), awaitLastSet(env, policy).TakenAt.Time, time.Minute)
		}
		var kept []string
		for _, backup := range s.awaitPoints(4) {
			kept = append(kept, backup.Status.Set.Name)
		}
		assert.Subset(t, kept, whole)
		assert.Contains(t, env.Plugin("backup", "restore-set", "crm/db", "--suffix=-new"), whole[1])
	})
}

func TestASelectorSaysWhatItLeavesOut(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		_, log := env.AddApplication("crm")
		env.Annotate(harness.PVC(log), v1alpha1.AnnotationBackupPolicy, "other")
		policy := harness.ApplicationPolicy("crm", nil)
		env.Create(policy)
		env.WaitFor(policy, func() bool { return len(policy.Status.AttachedLvols) == 1 })
		assert.Contains(t, meta.FindStatusCondition(policy.Status.Conditions, v1alpha1.ConditionSpecApplied).Message, "leaves out log")

		env.Edit(policy, func() { policy.Spec.Selector.MatchLabels["app"] = "not a label" })
		env.WaitFor(policy, func() bool { return policy.Status.Phase == v1alpha1.PolicyFailed })
		assert.Contains(t, policy.Status.Message, "spec.selector")
	})
}

func TestPartOfAnApplicationNeverStandsForTheWhole(t *testing.T) {
	runApplication(t, func(t *testing.T, env *sim.Env, app *application) {
		env.Pods.Allow(app.run)
		policy := harness.ApplicationPolicy("crm", &hooks)
		whole, part, stranger, early := harness.Set(
			"whole",
			policy,
		), harness.Set(
			"part",
			policy,
		), harness.Set(
			"stranger",
			policy,
		), harness.Set(
			"early",
			policy,
		)
		env.Create(policy, whole)
		env.SetEnds(whole, v1alpha1.SetDone)
		env.Pass(time.Minute)
		part.Spec.PVCs = []string{"data"}
		env.Create(part)
		env.SetEnds(part, v1alpha1.SetDone)
		assert.Contains(t, part.Status.Message, "it lacks PVC log")

		t.Log("a set cannot point the hooks at other pods")
		stranger.Spec.PVCs = []string{env.AddVolume("other", harness.VolumeOptions{Namespace: "crm"}).Name}
		_, before := app.state()
		env.Create(stranger)
		env.SetEnds(stranger, v1alpha1.SetFailed)
		_, after := app.state()
		assert.Equal(t, before, after)

		t.Log("a PVC that a restore has yet to fill counts")
		env.Backend.HoldRestores(true)
		said := env.RunPlugin(t.Context(), "", "backup", "restore-set", "crm/db", "--suffix=-new", "--wait=false")
		assert.Contains(t, said.Stdout, "Set whole:")
		assert.Contains(t, said.Stderr, "joins the sets")
		env.Pass(time.Minute)
		env.Create(early)
		env.SetEnds(early, v1alpha1.SetDone)
		assert.Contains(t, early.Status.Caveat, "data-new")
	})
}

func TestAThawThatFailsAtFirstIsRunAgain(t *testing.T) {
	runApplication(t, func(t *testing.T, env *sim.Env, app *application) {
		var thaws atomic.Int32
		env.Pods.Allow(func(pod client.ObjectKey, command string) error {
			if command == hooks.Thaw && thaws.Add(1) <= 3 {
				return errors.New("still starting")
			}
			return app.run(pod, command)
		})
		policy := harness.ApplicationPolicy("crm", &hooks)
		set := harness.Set("run", policy)
		env.Create(policy, set)
		env.WaitFor(set, func() bool { return set.Status.Phase.Final() })
		frozen, _ := app.state()
		assert.False(t, frozen)
	})
}

func TestTheWaitForATurnToUploadDoesNotUseUpTheDeadline(t *testing.T) {
	prereq.Long(t)
	options := longRun()
	options.OperatorArgs = []string{"--max-concurrent-backups=1"}
	sim.Run(t, options, func(_ *testing.T, env *sim.Env) {
		env.AddApplication("crm")
		env.Backend.HoldBackups(true)
		policy := harness.ApplicationPolicy("crm", nil)
		set := harness.Set("run", policy)
		env.Create(policy, set)
		env.WaitFor(set, func() bool { return set.Status.Phase == v1alpha1.SetInProgress })
		env.Pass(time.Minute)
		for _, member := range set.Status.Members {
			backup := &v1alpha1.StorageBackup{ObjectMeta: metav1.ObjectMeta{Namespace: "crm", Name: member.Backup}}
			if env.Get(backup); backup.Status.BackupID == "" {
				env.Edit(backup, func() { backup.Spec.ActiveDeadlineSeconds = new(int32(3600)) })
			}
		}
		env.Pass(2 * time.Hour)
		env.Backend.HoldBackups(false)
		env.SetEnds(set, v1alpha1.SetDone)
	})
}
