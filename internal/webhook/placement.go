package webhook

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// +kubebuilder:webhookconfiguration:mutating=true,name=simplyblock-operator-mutating-webhook-configuration
// +kubebuilder:webhook:name=placement.ballast.simplyblock.io,path=/mutate-v1-pvc-simplyblock-placement,mutating=true,failurePolicy=ignore,sideEffects=NoneOnDryRun,timeoutSeconds=5,groups="",resources=persistentvolumeclaims,verbs=create,versions=v1,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock

// probeTime is the least that it takes for a new volume to show in a measurement.
const probeTime = 2 * time.Minute

// placer tells the CSI driver where to create a new PVC's volume.
type placer struct {
	deps.Env

	mu sync.Mutex
	// recent holds this process's hints by PVC, for one probe interval. They count before the cache
	// shows the PVC, and after the driver has removed the hint.
	recent map[string]recentHint
}

type recentHint struct {
	node  string
	until time.Time
}

// Default annotates a new PVC with its pin or a placement hint. It never fails: without a hint the backend chooses.
func (p *placer) Default(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	clusters, ours := clustersOf(ctx, p.Client, pvc)
	var key, node string
	switch pin := volumes.Pins(pvc.Annotations).Preferred; {
	case ours && pin.Key != "":
		key = v1alpha1.AnnotationSelectedNode
		node, _ = placement.ParsePin(pin) // The validating webhook refuses what is no UUID.
	case len(clusters) == 1 && mayHint(pvc):
		key, node = v1alpha1.AnnotationPlacementHint, p.hint(ctx, &clusters[0], pvc)
	}
	if node != "" {
		log.FromContext(ctx).Info("Chose the node of a new volume", "pvc", client.ObjectKeyFromObject(pvc), "node", node, "annotation", key)
		metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, key, node)
	}
	return nil
}

// mayHint is false where the place is already decided. A clone is born on its source's node.
func mayHint(pvc *corev1.PersistentVolumeClaim) bool {
	return pvc.Annotations[v1alpha1.AnnotationPlacementHint] == "" && pvc.Annotations[v1alpha1.AnnotationPodAffinity] != "true" &&
		pvc.Spec.VolumeName == "" && pvc.Spec.DataSource == nil
}

func (p *placer) hint(ctx context.Context, cluster *v1alpha1.StorageCluster, pvc *corev1.PersistentVolumeClaim) string {
	settings := ptr.Deref(cluster.Spec.VolumeAutoPlacement, v1alpha1.VolumeAutoPlacement{})
	if !ptr.Deref(settings.LatencyBenchmarkEnabled, false) {
		return ""
	}
	rebalancing, _ := topology.RebalancingOf(&settings) // SpecApplied tells of the problems.
	interval := rebalancing.ProbeInterval
	request, requestErr := admission.RequestFromContext(ctx)
	state, readErr := p.Observer.Cached(ctx, cluster)
	deviations, listErr := p.deviations(ctx, cluster, rebalancing.StaleAfter())
	if cmp.Or(requestErr, readErr, listErr) != nil {
		return ""
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	hinted, err := p.countHints(ctx, deviations)
	node, found := placement.Hint(state, deviations, hinted)
	if err != nil || !found {
		return ""
	}
	if !ptr.Deref(request.DryRun, false) {
		// A PVC with generateName has no name yet.
		key := client.ObjectKey{Namespace: request.Namespace, Name: cmp.Or(pvc.Name, string(request.UID))}
		p.recent[key.String()] = recentHint{node: node.ID, until: time.Now().Add(max(interval, probeTime))}
	}
	return node.ID
}

// deviations returns the recent measurements of the nodes that are not about to go down.
func (p *placer) deviations(ctx context.Context, cluster *v1alpha1.StorageCluster, maxAge time.Duration) (map[string]float64, error) {
	var nodes v1alpha1.StorageNodeList
	if err := p.Client.List(ctx, &nodes, client.InNamespace(cluster.Namespace)); err != nil {
		return nil, err
	}
	deviations, granted := map[string]float64{}, ledger.Granted(cluster.Status.Budget, "")
	for _, node := range nodes.Items {
		metrics := node.Status.LatencyMetrics
		if deviation, ok := metrics.Deviation(
			p.LatencyP99,
		); ok && time.Since(metrics.MeasuredAt.Time) < maxAge &&
			!slices.Contains(granted, node.Status.UUID) {
			deviations[node.Status.UUID] = deviation
		}
	}
	return deviations, nil
}

// countHints counts, for each of the nodes, the PVCs that have been sent there. It needs the lock.
func (p *placer) countHints(ctx context.Context, nodes map[string]float64) (map[string]int, error) {
	maps.DeleteFunc(p.recent, func(_ string, hint recentHint) bool { return time.Now().After(hint.until) })
	counts := map[string]int{}
	for _, hint := range p.recent {
		counts[hint.node]++
	}
	for node := range nodes {
		pvcs, err := volumes.HintedAt(ctx, p.Client, node)
		if err != nil {
			return nil, err
		}
		for i := range pvcs {
			if p.recent[client.ObjectKeyFromObject(&pvcs[i]).String()].node != node {
				counts[node]++
			}
		}
	}
	return counts, nil
}
