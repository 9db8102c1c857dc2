package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const engineUpgrade = "upgrade the storage engine"

func engineUpgradeQuestions(ctx context.Context, s *session, _ []string) ([]question, error) {
	view, err := s.View(ctx)
	return s.askAll(view, engineUpgrade, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskEngineUpgrade}), err
}

func (p *plugin) clusterCommand() *cobra.Command {
	var a acting
	upgrade := &cobra.Command{
		Use: "upgrade", Short: "Bring every storage node to its spdkImage, wave by wave",
		Long: "Bring every storage node to its spdkImage, wave by wave.\n\n" +
			"It creates a StorageClusterOps and follows it. Ctrl-C stops only the watching.",
		Example: "  kubectl ballast plan engine-upgrade && kubectl ballast cluster upgrade",
		Args:    between(0, 0),
		RunE: p.runs(func(ctx context.Context, s *session, _ []string) error {
			cluster, err := s.onlyCluster(ctx)
			if err != nil {
				return err
			}
			return a.create(ctx, s, &v1alpha1.StorageClusterOps{
				ObjectMeta: a.meta(cluster.Namespace, "upgrade", cluster.Name),
				Spec:       v1alpha1.StorageClusterOpsSpec{ClusterRef: cluster.Name, Action: v1alpha1.ClusterUpgrade},
			})
		}),
	}
	a.bindCreating(upgrade)
	return group("cluster", "Upgrade a cluster's storage engine", upgrade)
}

// onlyCluster returns the cluster in view, and refuses to choose among several.
func (s *session) onlyCluster(ctx context.Context) (*v1alpha1.StorageCluster, error) {
	clusters, err := s.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	if len(clusters) > 1 {
		return nil, fmt.Errorf("%d StorageClusters are in view; choose one with -n and --storage-cluster", len(clusters))
	}
	return &clusters[0], nil
}
