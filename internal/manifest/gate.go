package manifest

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AnnotationGateRevision tells which image and pull secrets a drain gate was made with.
const AnnotationGateRevision = "ballast.simplyblock.io/gate-revision"

// DrainGate is a pod that does nothing, on a storage worker and under its PDB. Some drains, such as Talos's, skip pods that have no
// controller, as SPDK pods do not. This one has: the PDB, with which it also goes away.
func DrainGate(pdb *policyv1.PodDisruptionBudget, image string, pullSecrets []corev1.LocalObjectReference) *corev1.Pod {
	worker := pdb.Annotations[AnnotationPDBWorker]
	labels := GuardLabels(worker)
	labels[LabelRole] = GateRole
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pdb.Namespace, Name: GateRole + "-" + WorkerKey(worker), Labels: labels,
			Annotations: map[string]string{AnnotationGateRevision: Fingerprint(fmt.Sprint(image, pullSecrets))},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "PodDisruptionBudget", Name: pdb.Name, UID: pdb.UID, Controller: new(true),
			}},
		},
		Spec: corev1.PodSpec{
			NodeName: worker,
			// Naming the node gets past NoSchedule. Tolerating that too would make Karpenter skip the pod.
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}},
			ImagePullSecrets:              pullSecrets,
			AutomountServiceAccountToken:  new(false),
			TerminationGracePeriodSeconds: new(int64(0)),
			Containers:                    []corev1.Container{pauseContainer(image)},
		},
	}
}

func pauseContainer(image string) corev1.Container {
	return corev1.Container{
		Name: "pause", Image: image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"/ballast"}, Args: []string{"pause"},
		Resources: agentResources("16Mi", "64Mi"), SecurityContext: unprivileged(),
	}
}
