package stored_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operator"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// The literals in this file come from commit 1e07576. Running clusters have stored them, or their users rely on them.

func TestFinalizers(t *testing.T) {
	t.Parallel()
	for stored, current := range map[string]string{
		"storage.simplyblock.io/cluster-finalizer":           v1alpha1.FinalizerCluster,
		"storage.simplyblock.io/storageclusterops-finalizer": v1alpha1.FinalizerClusterOps,
		"storage.simplyblock.io/storagenodeset-finalizer":    v1alpha1.FinalizerNodeSet,
		"storage.simplyblock.io/storagenode-finalizer":       v1alpha1.FinalizerNode,
		"storage.simplyblock.io/storagepool-finalizer":       v1alpha1.FinalizerPool,
		"storage.simplyblock.io/task-finalizer":              v1alpha1.FinalizerTask,
		"storage.simplyblock.io/storagebackup-finalizer":     v1alpha1.FinalizerBackup,
		"storage.simplyblock.io/backuppolicy-finalizer":      v1alpha1.FinalizerPolicy,
		"ballast.simplyblock.io/unclaimed-volume":            v1alpha1.FinalizerRestore,
		"ballast.simplyblock.io/restore-service":             v1alpha1.FinalizerOperation,
	} {
		assert.Equal(t, stored, current)
	}
}

func TestJobNames(t *testing.T) {
	t.Parallel()
	const subject = "439f0caf-c2c2-49cf-9a26-de0ac6368fa5"
	for action, name := range map[manifest.PathAction]string{
		manifest.ValidatePaths: "vmig-validate-439f0cafc2c249cf9a26-worker-5-6f39daef",
		manifest.ReleasePaths:  "vmig-release-439f0cafc2c249cf9a26-worker-5-6f39daef",
		manifest.ConnectPaths:  "paths-connect-439f0cafc2c249cf9a26-worker-5-6f39daef",
	} {
		assert.Equal(t, name, manifest.PathJob{Action: action, Subject: subject, Worker: "worker-5.example.com"}.Name())
	}
	node := &v1alpha1.StorageNode{Status: v1alpha1.StorageNodeStatus{UUID: subject}}
	probe, err := manifest.ProbeJob{Node: node}.Build()
	require.NoError(t, err)
	assert.Equal(t, "ballast-probe-"+subject, probe.Name)
}

func (u *upgrade) pdbNames() (names []string) {
	var pdbs policyv1.PodDisruptionBudgetList
	require.NoError(u.t, u.env.Client.List(u.t.Context(), &pdbs))
	for _, pdb := range pdbs.Items {
		names = append(names, pdb.Name)
	}
	return names
}

func TestNamesOfPDBsAndSnapshots(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		assert.ElementsMatch(t, []string{
			"ballast-worker-1-357dd454", "ballast-worker-2-802d0556", "ballast-worker-3-50719a05", "ballast-worker-4-12af7607",
		}, (&upgrade{t: t, env: env}).pdbNames())

		volume := env.Volumes[0]
		assert.Equal(t, "backup-manual", env.BackUp("manual", volume).Status.SnapshotName)
		env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
		tenants := env.AddVolume("db", harness.VolumeOptions{Namespace: "shop", NoPod: true})
		assert.Equal(t, "backup-shop_manual", env.BackUp("manual", tenants).Status.SnapshotName)

		env.Create(&v1alpha1.BackupPolicy{
			ObjectMeta: harness.Meta("often"), Spec: v1alpha1.BackupPolicySpec{ClusterName: sandbox.ExampleCluster, Schedule: "15m,4"},
		})
		env.Annotate(&corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}, "simplyblock.io/backup-policy", "often")
		chain := harness.Chain(volume)
		env.WaitFor(chain, func() bool { return chain.Status.RestorePoints >= 2 })
		var scheduled v1alpha1.StorageBackupList
		require.NoError(t, env.Client.List(t.Context(), &scheduled, client.MatchingLabels{"ballast.simplyblock.io/scheduled": "true"}))
		require.NotEmpty(t, scheduled.Items)
		assert.Regexp(t, `^scheduled-`+volume.ID+`-\d+$`, scheduled.Items[0].Spec.SnapshotName)
	})
}

// During an upgrade, the API server calls new pods through the old configuration, and old pods through the new one.
func TestWebhookPaths(t *testing.T) {
	t.Parallel()
	configurations := string(harness.ReadFile(t, "deploy/webhook/manifests.yaml"))
	for _, path := range []string{
		"/mutate-v1-pvc-simplyblock-placement", "/validate-v1-pod-eviction", "/validate-v1-pvc-pinned-volume",
		"/validate-storage-simplyblock-io-v1alpha1-storagenode",
	} {
		assert.Contains(t, configurations, " path: "+path+"\n")
	}
}

// With another lease, the old and the new operator would both lead during an upgrade.
func TestLease(t *testing.T) {
	t.Parallel()
	options, err := operator.ParseOptions([]string{"--leader-elect", "--namespace=simplyblock"}, func(string) string { return "" })
	require.NoError(t, err)
	settings := options.ManagerOptions(nil)
	assert.Equal(t, "simplyblock/283b3903.simplyblock.io", settings.LeaderElectionNamespace+"/"+settings.LeaderElectionID)
}

func TestFlags(t *testing.T) {
	t.Parallel()
	flags := operator.Command().Flags()
	for name := range strings.FieldsSeq(`
		agent-image backend-timeout backend-tls-path baseline-pause check-endpoints drain-lapse enable-http2
		health-probe-bind-address idle-poll-interval kubeconfig latency-percentile leader-elect max-concurrent-backups
		metrics-bind-address metrics-cert-key metrics-cert-name metrics-cert-path metrics-secure min-uptime namespace
		probe-image retry-interval review-lifetime service-account settle-time stall-time token-file webhook-bind-address
		webhook-cert-key webhook-cert-name webhook-cert-path zap-devel zap-encoder zap-log-level zap-stacktrace-level
		zap-time-encoding`) {
		assert.NotNil(t, flags.Lookup(name), "--%s is gone", name)
	}
}

// The monitoring tests compare the manual's tables with what a running operator exports. This test keeps a metric from
// being renamed in both.
func TestMetricNames(t *testing.T) {
	t.Parallel()
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|").FindAllSubmatch(harness.ReadFile(t, "docs/monitoring.md"), -1) {
		documented = append(documented, string(row[1]))
	}
	assert.Subset(t, documented, strings.Fields(`
		ballast_cluster_status ballast_cluster_fault_tolerance ballast_cluster_workers_protected ballast_resource_stalled
		ballast_budget_charged_nodes ballast_budget_claims ballast_budget_longest_wait_seconds
		ballast_override_expiry_timestamp_seconds ballast_drains ballast_drain_held_seconds ballast_drain_deadline_seconds
		ballast_operations ballast_operation_age_seconds ballast_operation_stalled ballast_operation_last_failure_timestamp_seconds
		ballast_migration_queue ballast_migration_queue_paused ballast_migration_moves_total
		ballast_backup_last_success_timestamp_seconds ballast_backup_last_verified_timestamp_seconds ballast_backup_overdue
		ballast_backup_test_restore_failed simplyblock_node_fio_write_latency_p50_ns simplyblock_node_fio_write_latency_p99_ns
		simplyblock_rebalancer_evaluation_total simplyblock_rebalancer_migrations_total simplyblock_rebalancer_pinned_blocked_total
		simplyblock_rebalancer_node_latency_deviation_pct simplyblock_rebalancer_max_latency_deviation_pct
		simplyblock_rebalancer_cooldown_volumes ballast_leader ballast_backend_requests_total
		ballast_backend_request_duration_seconds ballast_unserved_objects`))
}
