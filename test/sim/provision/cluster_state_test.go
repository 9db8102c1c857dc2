// Package provision_test checks in the simulation how clusters, nodes and pools come, change and go, and
// how Ballast takes over from simplyblock's operator.
package provision_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

const (
	routeCreateCluster = "POST /api/v2/clusters/"
	routeAddHost       = "POST /api/v2/clusters/{cluster_id}/storage-nodes/"
	routeCreatePool    = "POST /api/v2/clusters/{cluster_id}/storage-pools/"
	routeRemoveNode    = "DELETE /api/v2/clusters/{cluster_id}/storage-nodes/{storage_node_id}/"
	routeActivate      = "POST /api/v2/clusters/{cluster_id}/activate"
)

// awaitCondition waits until a condition of the present generation has the reason and the texts.
func awaitCondition(env *sim.Env, obj status.Object, kind, reason string, texts ...string) {
	env.WaitFor(obj, func() bool {
		c := meta.FindStatusCondition(obj.Standard().Conditions, kind)
		return c != nil && c.ObservedGeneration == obj.GetGeneration() && c.Reason == reason && harness.ContainsAll(c.Message, texts...)
	})
}

func awaitStalled(env *sim.Env, obj status.Object, reason string, texts ...string) {
	awaitCondition(env, obj, v1alpha1.ConditionStalled, reason, texts...)
}

func awaitNoEffect(env *sim.Env, obj status.Object, texts ...string) {
	awaitCondition(env, obj, v1alpha1.ConditionSpecApplied, v1alpha1.ReasonNoEffect, texts...)
}

func awaitAllReady(env *sim.Env, objects ...status.Object) {
	for _, obj := range objects {
		env.WaitFor(obj, func() bool {
			return obj.Standard().ObservedGeneration == obj.GetGeneration() &&
				meta.IsStatusConditionTrue(obj.Standard().Conditions, v1alpha1.ConditionReady)
		})
	}
}

func plainCluster(name string) *v1alpha1.StorageCluster {
	return &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(name), Spec: v1alpha1.StorageClusterSpec{VCPUCount: 8, MaxSubsystemCount: 75}}
}

func plainSet(workers ...int) *v1alpha1.StorageNodeSet {
	set := &v1alpha1.StorageNodeSet{
		ObjectMeta: harness.Meta(sandbox.ExampleSet), Spec: v1alpha1.StorageNodeSetSpec{ClusterName: sandbox.ExampleCluster},
	}
	for _, n := range workers {
		set.Spec.WorkerNodes = append(set.Spec.WorkerNodes, harness.Worker(n))
	}
	return set
}

func plainPool(name string) *v1alpha1.StoragePool {
	return &v1alpha1.StoragePool{ObjectMeta: harness.Meta(name), Spec: v1alpha1.StoragePoolSpec{ClusterName: sandbox.ExampleCluster}}
}

// nodeOnWorker waits for the first StorageNode of the nth worker.
func nodeOnWorker(env *sim.Env, n int) *v1alpha1.StorageNode {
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

func workerNode(n int) *corev1.Node { return harness.Machine(harness.Worker(n)) }

// awaitPlane waits until the nth worker has its label, its configuration and its name, or none.
func awaitPlane(env *sim.Env, n int, member bool) {
	worker := workerNode(n)
	env.WaitFor(worker, func() bool { return (worker.Labels[manifest.LabelSet] != "") == member })
	config := &corev1.ConfigMap{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-per-node-config")}
	env.WaitFor(config, func() bool { return (config.Data[worker.Name] != "") == member })
	slice := &discoveryv1.EndpointSlice{ObjectMeta: harness.Meta(sandbox.ExampleSet + "-storage-node-api-endpoints")}
	env.WaitFor(slice, func() bool {
		return slices.ContainsFunc(slice.Endpoints,
			func(e discoveryv1.Endpoint) bool { return *e.Hostname == manifest.ShortHost(worker.Name) }) == member
	})
}

// mutations counts the calls to the backend that are not reads.
func mutations(env *sim.Env) map[string]int {
	calls := map[string]int{}
	for route, count := range env.Backend.Stats().Requests {
		if !strings.HasPrefix(route, http.MethodGet) {
			calls[route] = count
		}
	}
	return calls
}

// expectNothingSent returns a check that the backend gets only reads from now until a while after the check.
func expectNothingSent(t *testing.T, env *sim.Env) func() {
	before := mutations(env)
	return func() {
		t.Helper()
		env.Pass(2 * time.Minute)
		assert.Equal(t, before, mutations(env))
	}
}

func csiSecret(env *sim.Env) string {
	secret := &corev1.Secret{ObjectMeta: harness.Meta("simplyblock-csi-secret-v2")}
	env.Get(secret)
	return string(secret.Data["secret.json"])
}
