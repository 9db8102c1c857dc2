package chain

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

var (
	lastGood     = gauge("last_success_timestamp_seconds", "When a PVC's newest good backup was made, or 0 for never.")
	lastVerified = gauge("last_verified_timestamp_seconds", "When the newest backup that passed a test restore was made, or 0 for never.")
	overdue      = gauge("overdue", "1 if a PVC lacks a good backup as recent as its policy promises.")
	testFailed   = gauge("test_restore_failed", "1 if a PVC's last scheduled test restore failed, or its backups are suspect.")
	growing      = gauge("chain_growing", "1 if a PVC's old backups cannot be merged, so that its use of S3 only grows.")

	gauges = []*prometheus.GaugeVec{lastGood, lastVerified, overdue, testFailed, growing}
)

func gauge(name, help string) *prometheus.GaugeVec {
	return promauto.With(metrics.Registry).
		NewGaugeVec(prometheus.GaugeOpts{Name: "ballast_backup_" + name, Help: help}, []string{"cluster", "pvc_namespace", "pvc", "volume"})
}

func forgetMetrics(volume string) {
	for _, vector := range gauges {
		vector.DeletePartialMatch(prometheus.Labels{"volume": volume})
	}
}

func (s *chainScope) exportMetrics(good, verified time.Time, late bool) {
	if was := s.writer.Saved().Status; s.pvc == nil || s.unneeded() || was.PVCName != s.pvc.Name || was.PVCNamespace != s.pvc.Namespace {
		forgetMetrics(s.chain.Name)
	}
	if s.pvc == nil || s.unneeded() {
		return
	}
	labels := []string{s.cluster.Name, s.pvc.Namespace, s.pvc.Name, s.chain.Name}
	lastGood.WithLabelValues(labels...).Set(float64(max(good.Unix(), 0)))
	lastVerified.WithLabelValues(labels...).Set(float64(max(verified.Unix(), 0)))
	overdue.WithLabelValues(labels...).Set(flag(late))
	testFailed.WithLabelValues(labels...).Set(flag(s.testFailed() || s.status.Suspect != nil))
	unmergeable := meta.IsStatusConditionFalse(s.status.Conditions, v1alpha1.ConditionFoldable)
	growing.WithLabelValues(labels...).Set(flag(unmergeable))
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
