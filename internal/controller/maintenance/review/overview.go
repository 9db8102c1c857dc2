package review

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
)

func (w *clusterView) overview(ctx context.Context) (*v1alpha1.Overview, error) {
	var chains v1alpha1.BackupChainList
	if err := w.Client.List(ctx, &chains, client.InNamespace(w.cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing backup chains: %w", err)
	}
	cluster, spent := w.state.Cluster, w.spent()
	overview := &v1alpha1.Overview{
		Status:         string(cluster.Status),
		Rebalancing:    cluster.Rebalancing,
		Scheme:         fmt.Sprintf("%d+%d", cluster.Data, cluster.Parity),
		Volumes:        len(w.state.Volumes),
		Nodes:          w.nodeFacts(w.state, spent.Resyncing),
		Outdated:       status.FirstNames(w.outdated()),
		OverdueBackups: status.FirstNames(v1alpha1.OverdueBackups(chains.Items, w.cluster.Name)),
	}
	if w.state.ClusterUnreadable {
		overview.Status = "unknown"
		return overview, nil
	}
	standing := safety.StandingOf(w.state, spent)
	overview.CanLose = new(standing.Hosts())
	var exposed []string
	for _, volume := range w.state.Volumes {
		if *overview.CanLose > 0 && !volume.Deleting && standing.Replicas(volume) < *overview.CanLose {
			exposed = append(exposed, volume.String())
		}
	}
	overview.Exposed = status.FirstNames(exposed)
	return overview, nil
}
