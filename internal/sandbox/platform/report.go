package platform

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

// Report writes into the operator's resources. Like the control plane it only logs a failure.
func (p *Platform) Report(ctx context.Context, report backend.Report) {
	key := client.ObjectKey{Namespace: report.Resource.Namespace, Name: report.Resource.Name}
	var err error
	switch plural := report.Resource.Plural; {
	case report.Cluster != nil && plural == "storageclusters":
		err = p.reportCluster(ctx, key, report.Cluster)
	case report.Node != nil && plural == "storagenodesets":
		err = p.reportNode(ctx, key, report.Node)
	}
	if err != nil && ctx.Err() == nil {
		p.log.Error(err, "The control plane could not write a status", "resource", report.Resource)
	}
}

func (p *Platform) reportCluster(ctx context.Context, key client.ObjectKey, report *backend.ClusterReport) error {
	var cluster v1alpha1.StorageCluster
	cluster.Namespace, cluster.Name = key.Namespace, key.Name
	patch := fmt.Appendf(nil, `{"status":{"status":%q,"rebalancing":%t}}`, report.Status, report.Rebalancing)
	return p.Client.Status().Patch(ctx, &cluster, client.RawPatch(types.MergePatchType, patch))
}

// reportNode keeps the control plane's flaw: a node's change also lands on its worker's other nodes.
func (p *Platform) reportNode(ctx context.Context, key client.ObjectKey, report *backend.NodeReport) error {
	var set v1alpha1.StorageNodeSet
	if err := p.Client.Get(ctx, key, &set); err != nil {
		return err
	}
	matches := func(entry v1alpha1.NodeSummary) bool {
		return entry.UUID == report.UUID || entry.MgmtIP == report.MgmtIP
	}
	if !slices.ContainsFunc(set.Status.Nodes, matches) {
		return nil
	}
	for i := range set.Status.Nodes {
		if entry := &set.Status.Nodes[i]; matches(*entry) {
			entry.Status, entry.Health, entry.Devices = report.Status, &report.Health, report.Devices
		}
	}
	if report.Status == "removed" {
		set.Status.Nodes = slices.DeleteFunc(set.Status.Nodes, matches)
	}
	return p.Client.Status().Update(ctx, &set)
}
