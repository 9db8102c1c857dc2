package plugin_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
	"github.com/ballast-storage/ballast/test/sim"
)

// findingsOf runs check or status, and returns the findings of the one cluster.
func findingsOf(t *testing.T, env *sim.Env, command string) (findings []v1alpha1.Finding, exitCode int) {
	t.Helper()
	result := env.RunPlugin(t.Context(), "", command, "-o", "json")
	var report struct {
		Clusters []struct{ Findings []v1alpha1.Finding }
	}
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report), result.Stderr)
	require.Len(t, report.Clusters, 1)
	return report.Clusters[0].Findings, result.ExitCode
}

// names requires that check has a finding which matches, as "severity area: cause", and that it exits accordingly.
func names(t *testing.T, env *sim.Env, pattern string) error {
	t.Helper()
	findings, exitCode := findingsOf(t, env, "check")
	i := slices.IndexFunc(findings, func(f v1alpha1.Finding) bool {
		return regexp.MustCompile("^" + pattern).MatchString(fmt.Sprintf("%s %s: %s", f.Severity, f.Area, f.Cause))
	})
	if i < 0 {
		return fmt.Errorf("no finding matches %s: %+v", pattern, findings)
	}
	assert.Contains(t, findings[i].Remedy, "kubectl ")
	if findings[i].Severity == v1alpha1.SeverityError {
		assert.Equal(t, 2, exitCode)
	}
	return nil
}

func awaitFit(t *testing.T, env *sim.Env) {
	t.Helper()
	env.Eventually(func() error {
		if findings, exitCode := findingsOf(t, env, "check"); exitCode != 0 {
			return fmt.Errorf("not fit: %+v", findings)
		}
		return nil
	})
}

func TestCheckNamesTheBackendsFaultsAtOnce(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		for _, fault := range []struct {
			inject  func()
			finding string
		}{
			{func() { env.Backend.SetUnreachable(true) }, "error backend: the backend cannot be read"},
			{func() { env.Backend.SetStale(true) }, "error backend: .*answers are stale"},
			{func() { env.Backend.SetEmptyHanded(true) }, "error backend: .*lists no nodes"},
			{func() { env.Backend.SetSlow(3 * time.Second) }, "error backend: the backend is slow"},
			{func() { env.Backend.SetSlow(time.Second) }, "warning backend: the backend is slow"},
			{func() { env.Backend.Refuse(backend.Always, "") }, "error backend: the backend cannot be read.*500"},
			{func() { env.Backend.Refuse(backend.Always, "/devices") }, "error disks: .*disks that the backend does not list"},
		} {
			fault.inject()
			require.NoError(t, names(t, env, fault.finding))
			env.Backend.ClearFaults()
			awaitFit(t, env)
		}
	})
}

func TestCheckNamesWhatIsWrongWithWorkers(t *testing.T) {
	t.Parallel()
	storage, consumer := harness.Worker(2), harness.Worker(5)
	for name, tc := range map[string]struct {
		long   bool
		inject func(t *testing.T, env *sim.Env)
		// finding shows at once, and later once the backend has noticed.
		finding, later string
	}{
		"killed": {
			inject:  func(_ *testing.T, env *sim.Env) { env.KillWorker(storage) },
			finding: "error nodes: worker worker-2.example.com is not Ready",
			later:   "error paths: only one path is known to lead to .*simplyblock/data-1",
		},
		"silent with a volume mounted": {
			inject: func(t *testing.T, env *sim.Env) {
				env.AddVolume("far", harness.VolumeOptions{Worker: consumer})
				env.WaitForPaths()
				require.NoError(t, env.Testbed.Workers.SetSilent(t.Context(), consumer, true))
			},
			finding: "error paths: worker worker-5.example.com is not Ready, so its paths to simplyblock/far",
		},
		"silent with storage": {
			long: true,
			inject: func(t *testing.T, env *sim.Env) {
				require.NoError(t, env.Testbed.Workers.SetSilent(t.Context(), storage, true))
			},
			finding: "error nodes: worker worker-2.example.com is not Ready", later: "error room: the loss of one more host",
		},
		"rebooted": {
			long:   true,
			inject: func(t *testing.T, env *sim.Env) { require.NoError(t, env.Testbed.Workers.Reboot(t.Context(), storage)) },
			later:  "error nodes: the node on worker-2.example.com ",
		},
		"wiped": {
			long: true,
			inject: func(t *testing.T, env *sim.Env) {
				require.NoError(t, env.Testbed.Workers.Wipe(t.Context(), storage))
				require.NoError(t, names(t, env, "error nodes: worker worker-2.example.com is not Ready"))
				env.ReviveWorker(storage)
			},
			later: "error disks: worker-2.example.com .*blank",
		},
		"a disk swapped, but not in service": {
			long: true,
			inject: func(t *testing.T, env *sim.Env) {
				require.NoError(t, env.Backend.FailDevice(storage))
				require.NoError(t, env.Backend.SwapDevices(storage))
			},
			finding: "error disks: worker-2.example.com has 1 failed disk",
		},
		"in maintenance": {
			long:    true,
			inject:  func(_ *testing.T, env *sim.Env) { env.Plugin("maintenance", "start", storage) },
			finding: "error nodes: the node on worker-2.example.com is offline for its worker's maintenance",
			later:   "error work: the drain of worker-2.example.com has not ended",
		},
		"under somebody else's budget": {
			long: true,
			inject: func(_ *testing.T, env *sim.Env) {
				env.Create(&policyv1.PodDisruptionBudget{
					ObjectMeta: harness.Meta("theirs"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
				})
			},
			later: "error budgets: .*PodDisruptionBudget theirs also selects",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.long {
				prereq.Long(t)
			}
			sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
				tc.inject(t, env)
				if tc.finding != "" {
					require.NoError(t, names(t, env, tc.finding))
				}
				if tc.later != "" {
					env.Eventually(func() error { return names(t, env, tc.later) })
				}
			})
		})
	}
}

func TestCheckNamesTheFaultsThatWorkHasMet(t *testing.T) {
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		soon := func(pattern string) { env.Eventually(func() error { return names(t, env, pattern) }) }
		env.Write(volume, 0, harness.Pattern(1, 128<<10))

		// The sandbox makes the bucket only at the first upload, and its absence would be a second finding.
		env.BackUp("first", env.Volumes[1])
		env.Backend.FailBackups(1)
		failed := harness.Backup("failed", volume)
		env.Create(failed)
		env.BackupEnds(failed, v1alpha1.BackupFailed)
		soon("error backups: backup simplyblock/failed failed")
		checked, _ := findingsOf(t, env, "check")
		shown, _ := findingsOf(t, env, "status")
		assert.Equal(t, checked, shown)

		env.Backend.HoldBackups(true)
		held := harness.Backup("held", volume)
		env.Create(held)
		soon("warning backups: backup simplyblock/held has not ended")
		env.Backend.ClearFaults()
		env.BackupEnds(held, v1alpha1.BackupDone)
		awaitFit(t, env)

		env.Backend.HoldMigrations(true)
		move := harness.Migration("move", env.Volumes[1], env.Elsewhere(env.Volumes[1]).Status.UUID)
		env.Create(move)
		soon("error room: .*could not go down now: volume migrations are under way")
		soon("error work: VolumeMigration move has not ended")
		env.Backend.ClearFaults()
		env.MigrationEnds(move, v1alpha1.MigrationCompleted)

		env.Backend.HoldRestores(true)
		require.NoError(t, env.Backend.CorruptBackup(t.Context(), held.Status.BackupID))
		env.Create(harness.Restore("back", held))
		soon("warning backups: restore simplyblock/back has not ended")
		env.Backend.ClearFaults()
		soon("error backups: the backups of simplyblock/data-0 need attention .BackupChainSuspect")
	})
}

func TestCheckNamesFailedMigrationsLostRepliesAndS3(t *testing.T) {
	prereq.Long(t)
	sim.Run(t, sim.WithVolumes(2), func(t *testing.T, env *sim.Env) {
		volume := env.Volumes[0]
		soon := func(pattern string) { env.Eventually(func() error { return names(t, env, pattern) }) }

		env.Backend.FailMigrations(backend.Always)
		move := harness.Migration("move", volume, env.Elsewhere(volume).Status.UUID)
		env.Create(move)
		env.MigrationEnds(move, v1alpha1.MigrationFailed)
		soon("warning work: VolumeMigration move failed")
		awaitFit(t, env)

		env.Backend.LoseReplies(1, "/shutdown")
		restart := harness.Op("restart", v1alpha1.ActionRestart, env.StorageNodes()[0])
		env.Create(restart)
		soon("error work: StorageNodeOps restart has not ended: .*without an answer")
		env.OpEnds(restart, v1alpha1.OpsSucceeded)

		env.Write(volume, 0, harness.Pattern(1, 128<<10))
		env.Backend.SetS3Down(true)
		backup := harness.Backup("nowhere", volume)
		env.Create(backup)
		env.BackupEnds(backup, v1alpha1.BackupFailed)
		soon("error backups: backup simplyblock/nowhere failed: .*S3")
	})
}
