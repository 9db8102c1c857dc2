package scenario_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	routeCreateCluster = "POST /api/v2/clusters/"
	routeAddHost       = "POST /api/v2/clusters/{cluster_id}/storage-nodes/"
	routeCreatePool    = "POST /api/v2/clusters/{cluster_id}/storage-pools/"
	routeActivate      = "POST /api/v2/clusters/{cluster_id}/activate"
)

// awaitCondition waits until a condition of the present generation has the reason and the texts.
func awaitCondition(t *testing.T, env *harness.Env, obj status.Object, kind, reason string, texts ...string) {
	t.Helper()
	env.WaitFor(obj, func() bool {
		c := meta.FindStatusCondition(obj.Standard().Conditions, kind)
		return c != nil && c.ObservedGeneration == obj.GetGeneration() && c.Reason == reason &&
			!slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(c.Message, text) })
	})
}

func awaitStalled(t *testing.T, env *harness.Env, obj status.Object, reason string, texts ...string) {
	t.Helper()
	awaitCondition(t, env, obj, v1alpha1.ConditionStalled, reason, texts...)
}

func awaitNoEffect(t *testing.T, env *harness.Env, obj status.Object, texts ...string) {
	t.Helper()
	awaitCondition(t, env, obj, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonNoEffect, texts...)
}

func awaitAllReady(t *testing.T, env *harness.Env, objects ...status.Object) {
	t.Helper()
	for _, obj := range objects {
		env.WaitFor(obj, func() bool {
			return obj.Standard().ObservedGeneration == obj.GetGeneration() && meta.IsStatusConditionTrue(obj.Standard().Conditions, v1alpha1.ConditionReady)
		})
	}
}

func plainCluster(name string) *v1alpha1.StorageCluster {
	return &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(name), Spec: v1alpha1.StorageClusterSpec{VCPUCount: 8, MaxSubsystemCount: 75}}
}

func plainSet(workers ...int) *v1alpha1.StorageNodeSet {
	set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet), Spec: v1alpha1.StorageNodeSetSpec{ClusterName: sandbox.ExampleCluster}}
	for _, n := range workers {
		set.Spec.WorkerNodes = append(set.Spec.WorkerNodes, harness.Worker(n))
	}
	return set
}

func plainPool(name string) *v1alpha1.StoragePool {
	return &v1alpha1.StoragePool{ObjectMeta: harness.Meta(name), Spec: v1alpha1.StoragePoolSpec{ClusterName: sandbox.ExampleCluster}}
}

// nodeOnWorker waits for the first StorageNode of the nth worker.
func nodeOnWorker(t *testing.T, env *harness.Env, n int) *v1alpha1.StorageNode {
	t.Helper()
	var found *v1alpha1.StorageNode
	env.Eventually(func() error {
		for _, node := range env.StorageNodes() {
			if node.Spec.WorkerNode == harness.Worker(n) {
				found = &node
				return nil
			}
		}
		return fmt.Errorf("worker %d has no StorageNode", n)
	})
	return found
}

func workerObject(n int) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: harness.Worker(n)}}
}

// awaitPlane waits until the nth worker has its label, its configuration and its name, or none.
func awaitPlane(t *testing.T, env *harness.Env, n int, member bool) {
	t.Helper()
	worker := workerObject(n)
	env.WaitFor(worker, func() bool { return (worker.Labels[manifest.LabelSet] != "") == member })
	config := &corev1.ConfigMap{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-per-node-config")}
	env.WaitFor(config, func() bool { return (config.Data[worker.Name] != "") == member })
	slice := &discoveryv1.EndpointSlice{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-storage-node-api-endpoints")}
	env.WaitFor(slice, func() bool {
		return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return *e.Hostname == manifest.ShortHost(worker.Name) }) == member
	})
}

// mutations counts the calls to the backend that are not reads.
func mutations(env *harness.Env) map[string]int {
	calls := map[string]int{}
	for route, count := range env.Backend.Stats().Requests {
		if !strings.HasPrefix(route, http.MethodGet) {
			calls[route] = count
		}
	}
	return calls
}

// requireNothingSent fails the subtest if the backend gets anything but reads during it.
func requireNothingSent(t *testing.T, env *harness.Env) {
	t.Helper()
	before := mutations(env)
	t.Cleanup(func() { require.Equal(t, before, mutations(env)) })
}

func csiDocument(env *harness.Env) string {
	secret := &corev1.Secret{ObjectMeta: harness.Meta("simplyblock-csi-secret-v2")}
	env.Get(secret)
	return string(secret.Data["secret.json"])
}
