package manifest

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	// LabelWorker holds a WorkerKey, on a worker's PDB and on pods that it selects.
	LabelWorker = "ballast.simplyblock.io/worker"
	// AnnotationPDBCluster names the StorageCluster that a worker's PDB stands for.
	AnnotationPDBCluster = "ballast.simplyblock.io/protects-cluster"
	// AnnotationPDBWorker names its Node.
	AnnotationPDBWorker = "ballast.simplyblock.io/protects-worker"
	// GuardRole is the LabelRole of Node Manager pods.
	GuardRole = "ballast-node-manager"

	// GateRole is the LabelRole of drain gates.
	GateRole = "ballast-drain-gate"
	// unreachableMinimum is above any pod count. With a lower one, Kubernetes would evict a pod
	// that is not ready; and for pods without an owner it takes no other form of PDB.
	unreachableMinimum = 1000
)

// WorkerKey stands for a worker where its name would be too long.
func WorkerKey(worker string) string {
	return fmt.Sprintf("%.30s-%.8s", ShortHost(worker), Fingerprint(worker))
}

// GuardLabels are the labels of a worker's Node Manager pod, by which its PDB selects it.
func GuardLabels(worker string) map[string]string {
	return map[string]string{LabelApp: GuardRole + "-" + WorkerKey(worker), LabelRole: GuardRole, LabelWorker: WorkerKey(worker)}
}

// Guarded reports whether a pod is one that a storage worker's PDB is there to hold.
func Guarded(pod *corev1.Pod) bool {
	return slices.Contains([]string{SPDKRole, GuardRole, GateRole}, pod.Labels[LabelRole])
}

// SPDKApp is the label LabelApp of the SPDK pod of the node with this RPC port.
func SPDKApp(rpcPort int) string { return fmt.Sprint("spdk-app-", rpcPort) }

// WorkerPDB is the closed PDB of a storage worker. It selects SPDK pods by the
// label that they are born with, so that it holds them even while Ballast is down. That label is
// the RPC port: where another cluster uses the same one, byWorker tells the pods apart.
// It has no owner, since the storage goes on running when its StorageCluster is deleted.
func WorkerPDB(cluster *v1alpha1.StorageCluster, worker string, rpcPorts []int, byWorker bool) *policyv1.PodDisruptionBudget {
	apps := []string{GuardLabels(worker)[LabelApp]}
	for _, port := range rpcPorts {
		apps = append(apps, SPDKApp(port))
	}
	selector := &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: LabelApp, Operator: metav1.LabelSelectorOpIn, Values: apps}},
	}
	if byWorker {
		selector.MatchLabels = map[string]string{LabelWorker: WorkerKey(worker)}
	}
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: "ballast-" + WorkerKey(worker),
			Labels:      map[string]string{LabelManagedBy: Manager, LabelWorker: WorkerKey(worker)},
			Annotations: map[string]string{AnnotationPDBCluster: cluster.Name, AnnotationPDBWorker: worker},
		},
		Spec: policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(unreachableMinimum)), Selector: selector},
	}
}

// SetPDBOpen makes a worker's PDB allow every eviction, or none.
func SetPDBOpen(pdb *policyv1.PodDisruptionBudget, open bool) {
	if pdb.Spec.MinAvailable = new(intstr.FromInt32(unreachableMinimum)); open {
		pdb.Spec.MinAvailable = new(intstr.FromInt32(0))
	}
}

// PDBIsOpen reports what SetPDBOpen has set.
func PDBIsOpen(pdb *policyv1.PodDisruptionBudget) bool {
	return pdb.Spec.MinAvailable != nil && pdb.Spec.MinAvailable.IntValue() == 0
}
