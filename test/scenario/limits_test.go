package scenario_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestListsAreRefusedPastTheirLimit(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{NoOperator: true, Workers: 1}})
	set := func(spec v1alpha1.StorageNodeSetSpec) client.Object {
		spec.ClusterName = "cluster"
		return &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta("set"), Spec: spec}
	}
	for _, tc := range []struct {
		field, item string
		limit       int
		with        func([]string) client.Object
	}{
		{"workerNodes", "worker-%d", 200, func(list []string) client.Object { return set(v1alpha1.StorageNodeSetSpec{WorkerNodes: list}) }},
		{"allowedNodes", "worker-%d", 5000, func(list []string) client.Object {
			return &v1alpha1.StoragePool{ObjectMeta: harness.Meta("pool"), Spec: v1alpha1.StoragePoolSpec{ClusterName: "cluster", DHCHAP: new(true), AllowedNodes: list}}
		}},
		{"newSsdPcie", "%04x:01:00.0", 256, func(list []string) client.Object {
			return &v1alpha1.StorageNodeOps{ObjectMeta: harness.Meta("op"), Spec: v1alpha1.StorageNodeOpsSpec{
				StorageNodeRef: "node", Action: v1alpha1.ActionMigrate, TargetWorkerNode: "worker", NewSSDPCIe: list,
			}}
		}},
	} {
		list := make([]string, tc.limit+1)
		for i := range list {
			list[i] = fmt.Sprintf(tc.item, i)
		}
		require.NoError(t, env.Client.Create(t.Context(), tc.with(list[:tc.limit]), client.DryRunAll))
		require.ErrorContains(t, env.Client.Create(t.Context(), tc.with(list), client.DryRunAll),
			fmt.Sprintf("spec.%s: Too many: %d: must have at most %d items", tc.field, len(list), tc.limit))
	}
}
