package metrics

import (
	"context"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
)

var (
	clusterStatus    = ofCluster("cluster_status", "1 for the status that the backend last gave the cluster.", "status")
	faultTolerance   = ofCluster("cluster_fault_tolerance", "Hosts that a whole cluster can lose.")
	workersProtected = ofCluster(
		"cluster_workers_protected",
		"0 while a disruption budget would not hold a storage worker, or would hold it for good.",
	)

	backupStoreOK = ofCluster("cluster_backup_store_ok", "0 while the condition about the S3 store's keys or index is false.", "condition")
	chargedNodes  = ofCluster("budget_charged_nodes", "Nodes that count against the safety budget.", "state")
	claims        = ofCluster("budget_claims", "Requests to the safety budget.", "state")
	longestWait   = ofCluster("budget_longest_wait_seconds", "How long the oldest waiting request has waited.")

	drains        = ofCluster("drains", "Worker drains under way.", "phase")
	drainHeld     = ofCluster("drain_held_seconds", "How long a worker has been asked for without being released.", "worker")
	drainDeadline = ofCluster("drain_deadline_seconds", "The cluster's spec.drainDeadlineSeconds, if it is set.")

	migrationQueue   = ofCluster("migration_queue", "Volume migrations that have a place, or wait for one.", "state")
	migrationsPaused = ofCluster("migration_queue_paused", "1 while no migration is admitted.")
	volumeMoves      = ofCluster("migration_moves_total", "Volume migrations that have completed.")
)

func ofCluster(name, help string, labels ...string) *prometheus.Desc {
	return describe(name, help, append([]string{LabelNamespace, "cluster"}, labels...)...)
}

type clusterScrape struct {
	scrape

	cluster *v1alpha1.StorageCluster
}

func (s scrape) clusters(ctx context.Context) error {
	var clusters v1alpha1.StorageClusterList
	err := s.list(ctx, &clusters)
	for i := range clusters.Items {
		if c := (clusterScrape{s, &clusters.Items[i]}); c.cluster.Status.UUID != "" {
			c.health()
			c.budget()
			c.drains()
			c.migrations()
		}
	}
	return err
}

func (c clusterScrape) set(desc *prometheus.Desc, value float64, labels ...string) {
	c.gauge(desc, value, append([]string{c.cluster.Namespace, c.cluster.Name}, labels...)...)
}

func (c clusterScrape) health() {
	status := &c.cluster.Status
	c.set(clusterStatus, 1, status.Status)
	if status.MaxFaultTolerance != nil {
		c.set(faultTolerance, float64(*status.MaxFaultTolerance))
	}
	if protected := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionWorkersProtected); protected != nil {
		c.set(workersProtected, flag(protected.Status == metav1.ConditionTrue))
	}
	for _, kind := range []string{v1alpha1.ConditionBackupKeysCurrent, v1alpha1.ConditionBackupsIndexed} {
		if condition := meta.FindStatusCondition(status.Conditions, kind); condition != nil {
			c.set(backupStoreOK, flag(condition.Status == metav1.ConditionTrue), kind)
		}
	}
}

func (c clusterScrape) budget() {
	budget := &c.cluster.Status.Budget
	var resyncing, granted, waited float64
	for _, charge := range budget.Charges {
		resyncing += flag(charge.Resyncing)
	}
	for _, claim := range budget.Claims {
		if ledger.Holds(claim) {
			granted++
		} else {
			waited = max(waited, c.since(claim.Since.Time))
		}
	}
	c.set(chargedNodes, float64(len(budget.Charges))-resyncing, "down")
	c.set(chargedNodes, resyncing, "resyncing")
	c.set(claims, granted, "granted")
	c.set(claims, float64(len(budget.Claims))-granted, "waiting")
	c.set(longestWait, waited)
}

func (c clusterScrape) drains() {
	phases := map[v1alpha1.DrainPhase]float64{
		v1alpha1.DrainDetected:       0,
		v1alpha1.DrainShutdownCalled: 0,
		v1alpha1.DrainDraining:       0,
		v1alpha1.DrainRestartCalled:  0,
	}
	for _, drain := range c.cluster.Status.Drains {
		phases[drain.Phase]++
		if drain.Phase == v1alpha1.DrainDetected || drain.Phase == v1alpha1.DrainShutdownCalled {
			c.set(drainHeld, c.since(drain.StartedAt.Time), drain.Worker)
		}
	}
	for phase, count := range phases {
		c.set(drains, count, string(phase))
	}
	if seconds := c.cluster.Spec.DrainDeadlineSeconds; seconds != nil {
		c.set(drainDeadline, float64(*seconds))
	}
}

func (c clusterScrape) migrations() {
	status := &c.cluster.Status
	admitted := slices.DeleteFunc(slices.Clone(status.Budget.Migrations), func(m v1alpha1.AdmittedMigration) bool { return m.InLine })
	c.set(migrationQueue, float64(len(admitted)), "admitted")
	c.set(migrationQueue, float64(status.Budget.QueuedMigrations), "queued")
	c.set(migrationsPaused, flag(status.Budget.MigrationsPaused != ""))
	c.out <- prometheus.MustNewConstMetric(volumeMoves, prometheus.CounterValue, float64(status.VolumeMoveGeneration),
		c.cluster.Namespace, c.cluster.Name)
}
