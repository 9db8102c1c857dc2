package harness

import (
	"fmt"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
)

// SpareLabel marks the workers that Replace makes spares.
const SpareLabel = "example.com/storage"

// Replace turns a set's replacement on.
func Replace(set *v1alpha1.StorageNodeSet) {
	set.Spec.Replacement = &v1alpha1.Replacement{WorkerSelector: metav1.LabelSelector{MatchLabels: map[string]string{SpareLabel: "true"}}}
}

// EditSet changes the example's StorageNodeSet.
func (e *Env) EditSet(change func(*v1alpha1.StorageNodeSet)) {
	e.t.Helper()
	set := &v1alpha1.StorageNodeSet{ObjectMeta: Meta(sandbox.ExampleSet)}
	e.Edit(set, func() { change(set) })
}

// Label sets a label of a worker, or removes it if the value is empty.
func (e *Env) Label(worker, key, value string) {
	e.t.Helper()
	node := Machine(worker)
	e.Edit(node, func() {
		if delete(node.Labels, key); value != "" {
			node.Labels[key] = value
		}
	})
}

// AddSpare boots a new machine that has SpareLabel, and the further labels.
func (e *Env) AddSpare(name string, more labels.Set) {
	e.t.Helper()
	node := Machine(name)
	node.Labels = labels.Merge(more, labels.Set{SpareLabel: "true"})
	require.NoError(e.t, e.Testbed.Workers.Join(e.t.Context(), node))
}

// Destroy ends a machine for good: its disks are gone, and then its Node.
func (e *Env) Destroy(worker string) {
	e.t.Helper()
	require.NoError(e.t, e.Testbed.Workers.Wipe(e.t.Context(), worker))
	require.NoError(e.t, client.IgnoreNotFound(e.Client.Delete(e.t.Context(), Machine(worker))))
}

// WaitWhole waits until every node serves with all its data, and nothing is under way.
func (e *Env) WaitWhole() {
	e.t.Helper()
	e.Eventually(func() error {
		if down, replacements := e.Backend.Stats().HostsDown, e.Cluster().Status.Replacements; down+len(replacements) > 0 {
			return fmt.Errorf("%d hosts are out, and these are being replaced: %+v", down, replacements)
		}
		return nil
	})
	e.WaitIdle()
}
