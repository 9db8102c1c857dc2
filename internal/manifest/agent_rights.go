package manifest

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// agentAccount is also written into the storage-node image's own pod templates.
const agentAccount = "simplyblock-storage-node-sa"

// AgentAccount is the service account that all sets of a namespace share.
func AgentAccount(namespace string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: planeMeta(namespace, agentAccount)}
}

// AgentBindings tie that account to the ClusterRoles that are installed with Ballast.
func AgentBindings(set *v1alpha1.StorageNodeSet) []*rbacv1.ClusterRoleBinding {
	bind := func(prefix string) *rbacv1.ClusterRoleBinding {
		return &rbacv1.ClusterRoleBinding{
			ObjectMeta: planeMeta("", prefix+"-binding-"+set.Namespace),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: prefix + "-role"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: set.Namespace, Name: agentAccount}},
		}
	}
	bindings := []*rbacv1.ClusterRoleBinding{bind("simplyblock-storage-node")}
	if ptr.Deref(set.Spec.OpenShiftCluster, false) {
		bindings = append(bindings, bind("simplyblock-storage-node-openshift"))
	}
	return bindings
}
