package manifest

import corev1 "k8s.io/api/core/v1"

// storageNodeAccount is also written into the storage-node image's own pod templates.
const storageNodeAccount = "simplyblock-storage-node-sa"

// StorageNodeAccount is the service account that all sets of a namespace share. The chart binds its roles.
func StorageNodeAccount(namespace string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: planeMeta(namespace, storageNodeAccount)}
}
