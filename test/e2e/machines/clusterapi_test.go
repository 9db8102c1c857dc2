//go:build e2e

package machines_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	providerGroup = "infrastructure.cluster.x-k8s.io"

	providerKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]ss.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta2: v1}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: %[2]s, plural: %[1]ss}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`
	cluster = `
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: SandboxCluster
metadata: {name: this}
status: {initialization: {provisioned: true}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: SandboxControlPlane
metadata: {name: this}
status: {initialization: {controlPlaneInitialized: true}, externalManagedControlPlane: true}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: this}
spec:
  controlPlaneEndpoint: {host: 127.0.0.1, port: 6443}
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SandboxControlPlane, name: this}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SandboxCluster, name: this}
`
	// machineDeployment spells out what Cluster API's webhooks would default.
	machineDeployment = `
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: SandboxMachineTemplate
metadata: {name: release-%[1]d}
spec: {template: {spec: {release: %[1]d}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: storage
  labels: {cluster.x-k8s.io/cluster-name: this}
spec:
  clusterName: this
  replicas: 3
  rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: %[2]d, maxUnavailable: %[3]d}}}
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: this, cluster.x-k8s.io/deployment-name: storage}}
  template:
    metadata: {labels: {cluster.x-k8s.io/cluster-name: this, cluster.x-k8s.io/deployment-name: storage}}
    spec:
      clusterName: this
      bootstrap: {dataSecretName: none}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SandboxMachineTemplate, name: release-%[1]d}
`
)

func TestClusterAPIReplacesEveryMachine(t *testing.T) {
	t.Parallel()
	for name, surge := range map[string]int{"with a surge": 1, "without a surge": 0} {
		t.Run(name, func(t *testing.T) {
			p := start(t)
			p.runClusterAPI()
			p.Apply(fmt.Sprintf(machineDeployment, 1, surge, 1-surge))
			first := p.buildStorage()
			p.Eventually(func() error {
				if shown := p.Kubectl("get", "machines", "-n", sandbox.Namespace, "-o", "yaml"); strings.Count(shown, "pre-terminate") != len(first) {
					return fmt.Errorf("some Machines have no hook:\n%s", shown)
				}
				return nil
			})
			p.requireReplaced(first, func() { p.Apply(fmt.Sprintf(machineDeployment, 2, surge, 1-surge)) })
		})
	}
}

// runClusterAPI makes the sandbox its own management cluster.
func (p platform) runClusterAPI() {
	for _, kind := range []string{"SandboxCluster", "SandboxControlPlane", "SandboxMachine", "SandboxMachineTemplate"} {
		p.Apply(fmt.Sprintf(providerKind, strings.ToLower(kind), kind))
	}
	certificate, key, err := certutil.GenerateSelfSignedCertKey("localhost", nil, nil)
	require.NoError(p.t, err)
	certs := p.t.TempDir()
	port, portErr := local.ReservePort()
	require.NoError(p.t, errors.Join(portErr, os.WriteFile(certs+"/tls.crt", certificate, 0o600), os.WriteFile(certs+"/tls.key", key, 0o600)))
	_, number, _ := strings.Cut(port.Address(), ":")
	port.Release()
	p.run("cluster-api", "--webhook-cert-dir="+certs, "--webhook-port="+number, "--health-addr=0", "--diagnostics-address=0",
		"--insecure-diagnostics", "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields")

	kubeconfig := &corev1.Secret{ObjectMeta: harness.Meta("this-kubeconfig"), Type: "cluster.x-k8s.io/secret"}
	kubeconfig.Labels = map[string]string{"cluster.x-k8s.io/cluster-name": "this"}
	kubeconfig.StringData = map[string]string{"value": p.Kubectl("config", "view", "--raw", "--flatten")}
	p.Create(kubeconfig)
	p.Apply(cluster)
	p.every(p.provideMachines)
}

// provideMachines is the infrastructure provider: a sandbox worker for each SandboxMachine.
func (p platform) provideMachines(ctx context.Context) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: providerGroup, Version: "v1", Kind: "SandboxMachineList"})
	errs := []error{p.Client.List(ctx, &list)}
	for i := range list.Items {
		errs = append(errs, p.provide(ctx, &list.Items[i]))
	}
	return errors.Join(errs...)
}

func (p platform) provide(ctx context.Context, machine *unstructured.Unstructured) error {
	fleet, name := p.Testbed.Workers, machine.GetName()
	patch := func(format string, args ...any) error {
		return p.Client.Patch(ctx, machine, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
	}
	switch {
	case machine.GetDeletionTimestamp() != nil:
		return errors.Join(fleet.Wipe(ctx, name), patch(`{"metadata":{"finalizers":null}}`))
	case len(machine.GetFinalizers()) > 0:
		return nil
	}
	node := harness.Machine(name)
	node.Labels, node.Spec.ProviderID = map[string]string{harness.SpareLabel: "true"}, "sandbox://"+name
	return errors.Join(fleet.Join(ctx, node), patch(`{"metadata":{"finalizers":["example.com/machine"]},"spec":{"providerID":%q},`+
		`"status":{"initialization":{"provisioned":true}}}`, node.Spec.ProviderID))
}
