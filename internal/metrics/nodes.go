package metrics

import (
	"context"
	"errors"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/topology"
)

var (
	failedDevices = describe("node_failed_devices", "Disks of a storage node that have failed, and whose data has not been rebuilt.",
		LabelNamespace, "node", "worker")
	outdatedEngine = describe("node_engine_outdated", "1 if a storage node does not run its spdkImage yet.", LabelNamespace, "node", "worker")
)

func (s scrape) nodes(ctx context.Context) error {
	var nodes v1alpha1.StorageNodeList
	var nodeSets v1alpha1.StorageNodeSetList
	err := errors.Join(s.list(ctx, &nodes), s.list(ctx, &nodeSets))
	for i := range nodes.Items {
		node := &nodes.Items[i]
		j := slices.IndexFunc(nodeSets.Items, func(set v1alpha1.StorageNodeSet) bool {
			return set.Namespace == node.Namespace && set.Name == node.Spec.StorageNodeSetRef
		})
		if resources := node.Status.Resources; resources != nil && !topology.Retired(node) {
			labels := []string{node.Namespace, node.Name, node.Spec.WorkerNode}
			s.gauge(failedDevices, float64(resources.FailedDevices), labels...)
			s.gauge(outdatedEngine, flag(j >= 0 && topology.Outdated(&nodeSets.Items[j], node)), labels...)
		}
	}
	return err
}
