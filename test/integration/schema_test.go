package integration_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func refusesImmutableEdits(t *testing.T, env *harness.Env) {
	for _, edit := range []struct {
		object      client.Object
		spec, field string
	}{
		{env.Cluster(), `{"stripe":{"parityChunks":2}}`, "spec.stripe"},
		{env.Cluster(), `{"stripe":null}`, "spec.stripe"},
		{exampleSet(), `{"clusterName":"other"}`, "spec.clusterName"},
		{exampleSet(), `{"mgmtIfname":"eth9"}`, "spec.mgmtIfname"},
		{exampleSet(), `{"nodeConfigs":{"unlisted":{"expand":true}}}`, "spec.nodeConfigs"},
		{&env.StorageNodes()[0], `{"socketIndex":1}`, "spec.socketIndex"},
		{examplePool(), `{"dhchap":true}`, "spec.dhchap"},
	} {
		patch := client.RawPatch(client.Merge.Type(), []byte(`{"spec":`+edit.spec+`}`))
		assert.ErrorContains(t, env.Client.Patch(t.Context(), edit.object, patch), edit.field)
	}
}

func refusesLongLists(t *testing.T, env *harness.Env) {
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
			return &v1alpha1.StoragePool{ObjectMeta: harness.Meta("pool"), Spec: v1alpha1.StoragePoolSpec{
				ClusterName: "cluster", DHCHAP: new(true), AllowedNodes: list,
			}}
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

func refusesBadOperations(t *testing.T, env *harness.Env) {
	nowhere := v1alpha1.StorageNode{ObjectMeta: harness.Meta("nowhere")}
	require.ErrorContains(t, env.Client.Create(t.Context(), harness.Op("aimless", v1alpha1.ActionMigrate, nowhere)), "targetWorkerNode")

	op := harness.Op("typo", v1alpha1.ActionRestart, nowhere)
	env.Create(op)
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"action":"remove"}}`))
	require.ErrorContains(t, env.Client.Patch(t.Context(), op, patch), "immutable")
	env.Delete(op)
	env.WaitGone(op)
}

func refusesBadGuardOptions(t *testing.T, env *harness.Env) {
	for _, bad := range []string{"MIN_REPLICAS=2", "MINIMUM_REPLICAS=-1", "WATCH_ALL_VOLUMES=maybe"} {
		patch := fmt.Appendf(nil, `{"spec":{"nodeManagerFeatures":{"nodeGuard":"MINIMUM_REPLICAS=1,%s"}}}`, bad)
		err := env.Client.Patch(t.Context(), env.Cluster(), client.RawPatch(types.MergePatchType, patch))
		assert.ErrorContains(t, err, fmt.Sprintf("option %q is unknown or malformed", bad))
	}
}

func refusesBadBackupPolicies(t *testing.T, env *harness.Env) {
	create := func(spec v1alpha1.BackupPolicySpec) error {
		spec.ClusterName = sandbox.ExampleCluster
		return env.Client.Create(t.Context(), &v1alpha1.BackupPolicy{ObjectMeta: harness.Meta("malformed"), Spec: spec})
	}
	err := create(v1alpha1.BackupPolicySpec{Schedule: "15m,4 1hour,11"})
	require.ErrorContains(t, err, "position 7")
	require.ErrorContains(t, err, "15m,4 60m,11 24h,7")
	require.ErrorContains(t, create(v1alpha1.BackupPolicySpec{MaxAge: "1h30m"}), "position 3")
}
