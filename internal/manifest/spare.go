package manifest

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// SpareLabels are those of the pod that asks for a cluster's next spare.
func SpareLabels(cluster string) map[string]string {
	return map[string]string{LabelRole: "ballast-spare", v1alpha1.LabelReplacement: cluster}
}

// SparePod is a pod that does nothing, and fits only on a spare for the worker. While it is Pending, an autoscaler adds such a machine.
func SparePod(set *v1alpha1.StorageNodeSet, worker, image string, pullSecrets []corev1.LocalObjectReference) *corev1.Pod {
	selector := set.Spec.Replacement.WorkerSelector
	requirements := []corev1.NodeSelectorRequirement{
		{Key: LabelSet, Operator: corev1.NodeSelectorOpDoesNotExist},
		{Key: v1alpha1.LabelLeaving, Operator: corev1.NodeSelectorOpDoesNotExist},
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		requirements = append(requirements,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{selector.MatchLabels[key]}})
	}
	for _, e := range selector.MatchExpressions {
		requirements = append(requirements,
			corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOperator(e.Operator), Values: e.Values})
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, Name: "ballast-spare-for-" + WorkerKey(worker), Labels: SpareLabels(set.Spec.ClusterName),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind("StorageNodeSet"))},
		},
		Spec: corev1.PodSpec{
			Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
					NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}},
				},
			}},
			Tolerations:                   set.Spec.Tolerations,
			ImagePullSecrets:              pullSecrets,
			AutomountServiceAccountToken:  new(false),
			TerminationGracePeriodSeconds: new(int64(0)),
			Containers:                    []corev1.Container{pauseContainer(image)},
		},
	}
}
