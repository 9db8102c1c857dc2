package integration_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

// standsBy plays simplyblock's operator, which holds the same lease.
func standsBy(t *testing.T, env *harness.Env) {
	holdLease := func(holder string) {
		lease := &coordinationv1.Lease{ObjectMeta: harness.Meta("283b3903.simplyblock.io")}
		env.Edit(lease, func() { lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = &holder, new(int32(3600)) })
	}
	env.StopOperator()
	holdLease("simplyblock-operator")
	cluster, logged := env.Cluster(), len(env.OperatorLog())
	wipe := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":null}}`))
	require.NoError(t, env.Client.Status().Patch(t.Context(), cluster, wipe))

	env.StartOperator()
	env.Eventually(func() error {
		if !strings.Contains(env.OperatorLog()[logged:], "to acquire leader lease") {
			return errors.New("Ballast has not asked for the lease")
		}
		return nil
	})
	assert.Empty(t, env.Cluster().Status.Conditions)

	holdLease("")
	env.Kubectl("wait", "--for=condition=WorkersProtected", "--timeout=1m", "storagecluster/"+sandbox.ExampleCluster)
	env.Kubectl("wait", "--for=condition=Ready", "--timeout=1m", "storagecluster,storagenodeset,storagenode,storagepool", "--all")
}

func reportsUnservedKinds(t *testing.T, env *harness.Env, metricsAddress string) {
	installCRD(env, v1alpha1.GroupVersion.String(), "ReplicationPair", "replicationpairs")
	installCRD(env, v1alpha1.GroupVersion.String(), "ReplicationOps", "replicationops")
	env.Apply(`{apiVersion: storage.simplyblock.io/v1alpha1, kind: ReplicationPair,
metadata: {namespace: simplyblock, name: east, finalizers: [storage.simplyblock.io/replicationpair-finalizer]}}`)
	cluster := env.Cluster()
	served := func() *metav1.Condition {
		return meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionKindsServed)
	}
	env.WaitFor(cluster, func() bool { return served() != nil })
	assert.Contains(t, served().Message, "ReplicationPair (1)")
	pair := &metav1.PartialObjectMetadata{ObjectMeta: harness.Meta("east")}
	pair.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ReplicationPair"))
	env.Get(pair)
	env.WaitForEvent(pair, v1alpha1.ReasonKindNotServed)
	_, page := getMetrics(t, "https://"+metricsAddress, env.Sandbox.Config.BearerToken)
	assert.Contains(t, page, "# TYPE ballast_unserved_objects gauge\n"+
		`ballast_unserved_objects{kind="ReplicationPair",resource_namespace="simplyblock"} 1`)

	t.Log("the predecessor's webhook explains why there is no failover")
	hooks := &admissionv1.ValidatingWebhookConfiguration{}
	hooks.Name = "simplyblock-operator-validating-webhook-configuration"
	env.Edit(hooks, func() {
		config := hooks.Webhooks[0].ClientConfig
		server, _, _ := strings.Cut(*config.URL, "/validate")
		config.URL = new(server + "/validate-storage-simplyblock-io-v1alpha1-replicationops")
		hooks.Webhooks = append(hooks.Webhooks, admissionv1.ValidatingWebhook{
			Name: "replicationops.simplyblock.io", ClientConfig: config,
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			Rules: []admissionv1.RuleWithOperations{{Operations: []admissionv1.OperationType{admissionv1.Create}, Rule: admissionv1.Rule{
				APIGroups: []string{v1alpha1.GroupVersion.Group}, APIVersions: []string{"*"}, Resources: []string{"replicationops"},
			}}},
		})
	})
	env.Eventually(func() error {
		failover := &unstructured.Unstructured{}
		failover.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ReplicationOps"))
		failover.SetName("failover")
		failover.SetNamespace(sandbox.Namespace)
		err := env.Client.Create(t.Context(), failover, client.DryRunAll)
		if !strings.Contains(fmt.Sprint(err), "does not serve replication") {
			return fmt.Errorf("the answer is: %w", err)
		}
		return nil
	})

	env.Kubectl("delete", "replicationpair", "east", "--timeout=1m")
	env.WaitFor(cluster, func() bool { return served() == nil })
}
