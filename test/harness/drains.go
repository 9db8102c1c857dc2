package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
)

// DrainArgs are kubectl's arguments for draining a worker that has SPDK pods.
func DrainArgs(worker string, more ...string) []string {
	return append([]string{"drain", worker, "--force", "--delete-emptydir-data", "--ignore-daemonsets"}, more...)
}

// DrainPatiently drains a worker that may be the last in a long line.
func (e *Env) DrainPatiently(worker string) (string, error) {
	return e.kubectlWithin(2*Timeout, DrainArgs(worker))
}

// Machine names a worker's Node.
func Machine(worker string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: worker}}
}

// SPDKPod waits for a running SPDK pod on the worker.
func (e *Env) SPDKPod(worker string) *corev1.Pod {
	e.t.Helper()
	var pods corev1.PodList
	e.Eventually(func() error {
		err := e.Client.List(e.t.Context(), &pods, client.InNamespace(sandbox.Namespace),
			client.MatchingLabels{"role": "simplyblock-storage-node"},
			client.MatchingFields{"spec.nodeName": worker, "status.phase": "Running"})
		if err == nil && len(pods.Items) == 0 {
			err = errors.New("no SPDK pod runs on " + worker)
		}
		return err
	})
	return &pods.Items[0]
}

// Evict tries to evict a pod once, as autoscalers do.
func (e *Env) Evict(pod *corev1.Pod) error {
	return e.Client.SubResource("eviction").Create(e.t.Context(), pod, &policyv1.Eviction{})
}

// Release sets or removes the annotation that asks for a worker.
func (e *Env) Release(worker string, asked bool) {
	e.t.Helper()
	value := ""
	if asked {
		value = "true"
	}
	e.Annotate(Machine(worker), v1alpha1.AnnotationRelease, value)
}

// Cordon marks a worker as unschedulable.
func (e *Env) Cordon(worker string) {
	e.t.Helper()
	node := Machine(worker)
	e.Edit(node, func() { node.Spec.Unschedulable = true })
}

// Uncordon undoes Cordon.
func (e *Env) Uncordon(worker string) {
	e.t.Helper()
	node := Machine(worker)
	e.Edit(node, func() { node.Spec.Unschedulable = false })
}

// DrainIs waits until the set shows a worker's drain in the phase, with the texts in its message.
// The empty phase means that there is no drain.
func (e *Env) DrainIs(worker string, phase v1alpha1.DrainPhase, texts ...string) {
	e.t.Helper()
	set := &v1alpha1.StorageNodeSet{ObjectMeta: Meta(sandbox.ExampleSet)}
	e.Eventually(func() error {
		require.NoError(e.t, e.refresh(e.t.Context(), set))
		var found v1alpha1.DrainCoordination
		for _, drain := range set.Status.DrainCoordination {
			if drain.Hostname == worker {
				found = drain
			}
		}
		if found.Phase == phase && ContainsAll(found.Message, texts...) {
			return nil
		}
		return fmt.Errorf("want %s %q with %q, have %+v", worker, phase, texts, set.Status.DrainCoordination)
	})
}

// BudgetsAre waits until that many PDBs stand, and Kubernetes has taken them in.
func (e *Env) BudgetsAre(count int) []policyv1.PodDisruptionBudget {
	e.t.Helper()
	var budgets policyv1.PodDisruptionBudgetList
	e.Eventually(func() error {
		require.NoError(e.t, e.Client.List(e.t.Context(), &budgets))
		if len(budgets.Items) != count {
			return fmt.Errorf("%d budgets stand, want %d", len(budgets.Items), count)
		}
		for _, budget := range budgets.Items {
			if budget.Status.ObservedGeneration != budget.Generation {
				return errors.New("the disruption controller has not yet seen budget " + budget.Name)
			}
		}
		return nil
	})
	return budgets.Items
}

// WatchPDBs returns a check that no worker's PDB has been deleted, changed or opened since.
func (e *Env) WatchPDBs() func() {
	t := e.t
	t.Helper()
	var before policyv1.PodDisruptionBudgetList
	require.NoError(t, e.Client.List(t.Context(), &before))
	require.Len(t, before.Items, 4)
	since := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}}
	changes, err := e.Client.Watch(t.Context(), &policyv1.PodDisruptionBudgetList{}, since)
	require.NoError(t, err)
	t.Cleanup(changes.Stop)
	return func() {
		// The watch is in order, so this PDB's arrival shows that nothing earlier was missed.
		last := &policyv1.PodDisruptionBudget{ObjectMeta: Meta("end-of-watch")}
		e.Create(last)
		defer e.Delete(last)
		for change := range changes.ResultChan() {
			pdb, ok := change.Object.(*policyv1.PodDisruptionBudget)
			require.True(t, ok, change.Object)
			if pdb.Name == last.Name {
				return
			}
			i := slices.IndexFunc(before.Items, func(b policyv1.PodDisruptionBudget) bool { return b.UID == pdb.UID })
			require.Equal(t, watch.Modified, change.Type, pdb.Name)
			require.Equal(t, before.Items[i].Spec, pdb.Spec)
			require.Zero(t, pdb.Status.DisruptionsAllowed, pdb.Name)
		}
		require.Fail(t, "the watch ended early")
	}
}
