package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// clusterScope holds one reconcile of one cluster.
type clusterScope struct {
	deps.Env

	backend Backend
	image   string
	pause   time.Duration
	retryAt map[string]time.Time

	writer  *status.Writer[*v1alpha1.StorageCluster]
	cluster *v1alpha1.StorageCluster
	sets    []v1alpha1.StorageNodeSet
	nodes   []v1alpha1.StorageNode
	jobs    []batchv1.Job
	pods    []corev1.Pod

	interval time.Duration
	state    *storage.State
	// fresh means that state was read, with its volumes, during this reconcile.
	fresh bool
}

func (r *Reconciler) gather(ctx context.Context, cluster *v1alpha1.StorageCluster) (*clusterScope, error) {
	var (
		sets  v1alpha1.StorageNodeSetList
		nodes v1alpha1.StorageNodeList
		jobs  batchv1.JobList
		pods  corev1.PodList
	)
	here, ours := client.InNamespace(cluster.Namespace), client.MatchingLabels{v1alpha1.LabelProbeOf: string(cluster.UID)}
	if err := errors.Join(
		r.Client.List(ctx, &sets, here), r.Client.List(ctx, &nodes, here),
		r.Client.List(ctx, &jobs, here, ours), r.Client.List(ctx, &pods, here, ours),
	); err != nil {
		return nil, fmt.Errorf("listing nodes and their probes: %w", err)
	}
	s := &clusterScope{
		Env: r.Env, backend: r.Backend, image: r.Image, pause: r.Pause, retryAt: r.retryAt,
		writer: status.NewWriter(r.StatusConfig(), cluster, status.Patch), cluster: cluster, jobs: jobs.Items, pods: pods.Items,
	}
	s.sets = slices.DeleteFunc(sets.Items, func(set v1alpha1.StorageNodeSet) bool { return set.Spec.ClusterName != cluster.Name })
	s.nodes = slices.DeleteFunc(nodes.Items, func(node v1alpha1.StorageNode) bool { return node.Status.UUID == "" || s.setOf(&node) == nil })
	slices.SortFunc(s.nodes, func(a, b v1alpha1.StorageNode) int { return strings.Compare(a.Name, b.Name) })
	return s, nil
}

func (s *clusterScope) setOf(node *v1alpha1.StorageNode) *v1alpha1.StorageNodeSet {
	if i := slices.IndexFunc(s.sets, func(set v1alpha1.StorageNodeSet) bool { return set.Name == node.Spec.StorageNodeSetRef }); i >= 0 {
		return &s.sets[i]
	}
	return nil
}

func (s *clusterScope) mark(holds bool, reason, message string) {
	status.SetCondition(s.cluster, v1alpha1.ConditionLatencyProbes, holds, reason, message)
}

// due reports whether a time has come. If not, it asks for a reconcile at that time.
func (s *clusterScope) due(when time.Time) bool {
	wait := time.Until(when)
	s.writer.RequeueAfter(wait)
	return wait <= 0
}

func (s *clusterScope) probeAll(ctx context.Context) (err error) {
	if s.interval, err = parseInterval(s.cluster.Spec.VolumeAutoPlacement.LatencyBenchmarkInterval); err != nil {
		s.mark(false, v1alpha1.ReasonInvalidSpec, err.Error())
		return nil
	}
	if s.state, err = s.Observer.Cached(ctx, s.cluster); err != nil {
		s.mark(false, v1alpha1.ReasonBackendUnavailable, err.Error())
		return nil
	}
	var failures, unmeasured []string
	for i := range s.nodes {
		node := &s.nodes[i]
		skipped, probeErr := s.probe(ctx, node)
		err = errors.Join(err, probeErr)
		switch last := meta.FindStatusCondition(node.Status.Conditions, v1alpha1.ConditionLatencyProbes); {
		case skipped == skipNotInService:
		case last != nil && last.Status == metav1.ConditionFalse:
			failures = append(failures, node.Name+": "+last.Message)
		case last == nil && skipped != "":
			unmeasured = append(unmeasured, node.Name+" ("+skipped+")")
		case last == nil:
			unmeasured = append(unmeasured, node.Name)
		}
	}
	switch {
	case len(failures) > 0:
		s.mark(false, v1alpha1.ReasonFailed, prose.List(failures))
	case len(unmeasured) > 0:
		s.mark(false, v1alpha1.ReasonProgressing, "waiting for the first measurement of "+prose.List(unmeasured))
	case len(s.nodes) == 0:
		s.mark(false, v1alpha1.ReasonProgressing, "waiting for storage nodes")
	default:
		s.mark(true, v1alpha1.ReasonSucceeded, "each node in service is probed every "+s.interval.String())
	}
	return errors.Join(err, s.publishBaselines(ctx))
}

// publishBaselines copies the baselines to the sets, where they outlive a StorageNode object.
func (s *clusterScope) publishBaselines(ctx context.Context) (err error) {
	for i := range s.sets {
		set := &s.sets[i]
		before := set.DeepCopy()
		for _, node := range s.nodes {
			m := baselineOnly(node.Status.LatencyMetrics)
			if m == nil || node.Spec.StorageNodeSetRef != set.Name {
				continue
			}
			if old := baselineIn(set, m.NodeUUID); old == nil || old.BaselineWorker != m.BaselineWorker {
				others := slices.DeleteFunc(set.Status.LatencyMetrics, func(other v1alpha1.LatencyMetrics) bool { return other.NodeUUID == m.NodeUUID })
				set.Status.LatencyMetrics = slices.Concat(others, []v1alpha1.LatencyMetrics{*m})
			}
		}
		set.Status.LatencyMetrics = slices.DeleteFunc(set.Status.LatencyMetrics, func(m v1alpha1.LatencyMetrics) bool {
			node, _ := s.state.Node(m.NodeUUID)
			return node.Status == storage.NodeRemoved || !hasBaseline(&m)
		})
		err = errors.Join(err, client.IgnoreNotFound(status.SaveStatus(ctx, s.Client, set, before)))
	}
	return err
}
