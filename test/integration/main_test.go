// Package integration_test checks on real Kubernetes, with real processes and real bytes, what the
// simulation cannot show. A sandbox is costly, so each serves many subtests.
package integration_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// step runs a subtest on a shared sandbox, from an idle cluster and without faults. A step that fails may
// leave the cluster in any state, so it ends the test.
func step(t *testing.T, env *harness.Env, name string, test func(*testing.T, *harness.Env)) {
	t.Helper()
	passed := t.Run(name, func(t *testing.T) {
		defer env.Backend.SetTiming(env.Backend.Timing())
		defer env.Backend.ClearFaults()
		env.For(t).WaitIdle()
		test(t, env.For(t))
	})
	if !passed {
		t.FailNow()
	}
}

func loopbackAddress(t *testing.T) string {
	t.Helper()
	port, err := local.ReservePort()
	require.NoError(t, err)
	t.Cleanup(port.Release)
	return port.Address()
}

// awaitSilence waits until the operator has read the backend eight times in a row without a write to
// Kubernetes, but for its lease.
func awaitSilence(env *harness.Env, traffic *harness.Traffic) {
	const poll = "GET /clusters/*/storage-pools/*/snapshots/"
	traffic.Reset()
	env.Eventually(func() error {
		writes, requests := traffic.Counts()
		delete(writes, "PUT leases")
		if len(writes) > 0 {
			traffic.Reset()
			return fmt.Errorf("the operator has written %v", writes)
		}
		if requests[poll] < 8 {
			return fmt.Errorf("only %d readings have passed since the last write", requests[poll])
		}
		return nil
	})
}

// installCRD installs a stand-in for somebody else's CRD.
func installCRD(env *harness.Env, apiVersion, kind, plural string) {
	group, version, _ := strings.Cut(apiVersion, "/")
	env.Apply(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]s}
  versions:
    - {name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, group, version, kind, plural))
	env.Eventually(func() error {
		_, err := env.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind}, version)
		return err
	})
}

func exampleSet() *v1alpha1.StorageNodeSet {
	return &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
}

func examplePool() *v1alpha1.StoragePool {
	return &v1alpha1.StoragePool{ObjectMeta: harness.Meta(sandbox.ExamplePool)}
}

func exampleAgents() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-" + sandbox.ExampleSet)}
}
