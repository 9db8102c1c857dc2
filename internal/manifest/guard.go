package manifest

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	// AnnotationGuardCluster names a Node Manager pod's StorageCluster, even once it is orphaned.
	AnnotationGuardCluster = "ballast.simplyblock.io/cluster"
	// AnnotationGuardRevision holds a GuardRevision.
	AnnotationGuardRevision = "ballast.simplyblock.io/revision"

	defaultGuardGraceSeconds = 24 * 60 * 60
)

// GuardRevision changes with what only a new pod can change. The options are not part of it,
// since the operator does the judging.
func GuardRevision(cluster *v1alpha1.StorageCluster, image string, pullSecrets []corev1.LocalObjectReference) string {
	for _, secret := range pullSecrets {
		image += " " + secret.Name
	}
	return Fingerprint(fmt.Sprintln(cluster.UID, image, guardGraceSeconds(cluster)))
}

func guardGraceSeconds(cluster *v1alpha1.StorageCluster) int64 {
	features := ptr.Deref(cluster.Spec.NodeManagerFeatures, v1alpha1.NodeManagerFeatures{})
	return ptr.Deref(features.TerminationGracePeriodSeconds, defaultGuardGraceSeconds)
}

// guardMeta ties the guards' permissions to their cluster, so that they let go when it is deleted
// even if the operator has gone first.
func guardMeta(cluster *v1alpha1.StorageCluster) metav1.ObjectMeta {
	meta := planeMeta(cluster.Namespace, fmt.Sprintf("%s-%.8s", GuardRole, cluster.UID))
	meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cluster, v1alpha1.GroupVersion.WithKind("StorageCluster"))}
	return meta
}

// GuardAccount is the service account of a cluster's Node Manager pods.
func GuardAccount(cluster *v1alpha1.StorageCluster) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: guardMeta(cluster)}
}

// GuardBinding gives that account the role that is installed with Ballast, in its namespace only.
func GuardBinding(cluster *v1alpha1.StorageCluster) *rbacv1.RoleBinding {
	meta := guardMeta(cluster)
	return &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: GuardRole},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: meta.Namespace, Name: meta.Name}},
	}
}

// GuardPod is a worker's Node Manager pod. It belongs to no DaemonSet, which a drain would skip.
func GuardPod(cluster *v1alpha1.StorageCluster, worker, image string, pullSecrets []corev1.LocalObjectReference) *corev1.Pod {
	account := guardMeta(cluster)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, GenerateName: fmt.Sprintf("%s-%.36s-", GuardRole, ShortHost(worker)),
			Labels: GuardLabels(worker), OwnerReferences: account.OwnerReferences,
			Annotations: map[string]string{
				AnnotationGuardCluster: cluster.Name, AnnotationGuardRevision: GuardRevision(cluster, image, pullSecrets),
			},
		},
		Spec: corev1.PodSpec{
			NodeName: worker,
			// Naming the node gets past NoSchedule. Tolerating that too would make Karpenter skip the pod.
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}},
			ImagePullSecrets:              pullSecrets,
			ServiceAccountName:            account.Name,
			TerminationGracePeriodSeconds: new(guardGraceSeconds(cluster)),
			ReadinessGates:                []corev1.PodReadinessGate{{ConditionType: v1alpha1.PodConditionSafeToLose}},
			Containers:                    []corev1.Container{guardContainer(image)},
		},
	}
}

func guardContainer(image string) corev1.Container {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	return corev1.Container{
		Name: "node-guard", Image: image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command: []string{"/ballast"}, Args: []string{"guard"},
		Env:       []corev1.EnvVar{field("POD_NAMESPACE", "metadata.namespace"), field("POD_NAME", "metadata.name")},
		Resources: agentResources("32Mi", "128Mi"), SecurityContext: unprivileged(),
	}
}
