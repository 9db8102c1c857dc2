//go:build e2e

package machines_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/test/harness"
)

const nodePool = `
apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata: {name: default}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: storage}
spec:
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 0s
    budgets: [{nodes: "100%%"}]
  template:
    metadata:
      labels: {example.com/storage: "true", example.com/release: "%s"}
    spec:
      expireAfter: Never
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]
`

func TestKarpenterReplacesEveryDriftedMachine(t *testing.T) {
	p := start(t)
	p.run("karpenter", "--disable-leader-election", "--metrics-port=0", "--health-probe-port=0",
		"--batch-idle-duration=200ms", "--batch-max-duration=1s")
	p.every(p.beKubelets)
	p.Apply(fmt.Sprintf(nodePool, "1"))

	// Pods that cannot share a port make Karpenter add the first machines.
	var seeds []*corev1.Pod
	for i := range storageWorkers {
		seed := &corev1.Pod{ObjectMeta: harness.Meta(fmt.Sprint("seed-", i)), Spec: corev1.PodSpec{
			NodeSelector: map[string]string{harness.SpareLabel: "true"},
			Containers:   []corev1.Container{{Name: "seed", Image: "seed", Ports: []corev1.ContainerPort{{ContainerPort: 1, HostPort: 1}}}},
		}}
		seed.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
		p.Create(seed)
		seeds = append(seeds, seed)
	}
	first := p.buildStorage()

	// One more machine shows that Karpenter consolidates what it can, and leaves the storage workers alone.
	extra := &corev1.Pod{ObjectMeta: harness.Meta("extra"), Spec: *seeds[0].Spec.DeepCopy()}
	p.Create(extra)
	p.WaitFor(extra, func() bool { return extra.Status.Phase == corev1.PodRunning })
	for _, pod := range append(seeds, extra) {
		p.Delete(pod)
	}
	p.WaitGone(harness.Machine(extra.Spec.NodeName))
	require.ElementsMatch(t, first, p.machines())
	require.Zero(t, p.Backend.Stats().MaxHostsDown)

	p.requireReplaced(first, func() { p.Apply(fmt.Sprintf(nodePool, "2")) })
}

// beKubelets boots a worker for each Node that the kwok provider has made, and destroys those whose Node has gone.
func (p platform) beKubelets(ctx context.Context) error {
	var nodes corev1.NodeList
	if err := p.Client.List(ctx, &nodes); err != nil {
		return err
	}
	var errs []error
	fleet := p.Testbed.Workers
	known := fleet.Names()
	for i := range nodes.Items {
		switch node := &nodes.Items[i]; {
		case !slices.Contains(known, node.Name):
			errs = append(errs, fleet.Join(ctx, node))
		case node.Labels[corev1.LabelHostname] != node.Name:
			// The kwok provider puts the NodeClaim's name there, which no kubelet would.
			node.Labels[corev1.LabelHostname] = node.Name
			errs = append(errs, p.Client.Update(ctx, node))
		}
	}
	for _, name := range known {
		if fleet.Alive(name) && !slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return node.Name == name }) {
			errs = append(errs, fleet.Wipe(ctx, name))
		}
	}
	return errors.Join(errs...)
}
