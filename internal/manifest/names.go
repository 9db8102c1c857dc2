// Package manifest builds the Kubernetes objects that Ballast creates. Its functions do no I/O.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Labels that simplyblock's other components rely on.
const (
	// LabelSet, on a worker or a storage-node pod, names the StorageNodeSet.
	LabelSet = "io.simplyblock.storagenodeset"
	// LabelNodeType, on a worker, draws the NUMA device plugin and the log shipper to it.
	LabelNodeType = "io.simplyblock.node-type"
	// LabelNodeUUIDPrefix starts the CSI topology keys that name a worker's storage nodes.
	LabelNodeUUIDPrefix = "simplyblock.io/storage-node-uuid."
	// LabelApp is StorageNodeApp on storage-node pods and their DaemonSets.
	LabelApp       = "app"
	StorageNodeApp = "storage-node"
	// LabelRole is SPDKRole on SPDK pods.
	LabelRole = "role"
	SPDKRole  = "simplyblock-storage-node"
	// LabelFoundationDB marks the pods of the control plane's database.
	LabelFoundationDB = "foundationdb.org/fdb-cluster-name"
)

// LabelManagedBy is Manager on the objects of the storage plane, so that only those are cached.
const (
	LabelManagedBy = "app.kubernetes.io/managed-by"
	Manager        = "ballast"
)

// NodeType is the value of LabelNodeType for a cluster's workers.
func NodeType(cluster string) string { return "simplyblock-storage-plane-" + cluster }

// NodeUUIDLabel is the key of the worker label that names the storage node in a slot.
func NodeUUIDLabel(clusterUUID string, slot int32) string {
	return fmt.Sprintf("%s%s.%d", LabelNodeUUIDPrefix, clusterUUID, slot)
}

// ShortHost is a worker's name in DNS. A name that is an IPv4 address is kept whole, since its first number tells no workers apart.
func ShortHost(worker string) string {
	if ip, err := netip.ParseAddr(worker); err == nil && ip.Is4() {
		return strings.ReplaceAll(worker, ".", "-")
	}
	host, _, _ := strings.Cut(worker, ".")
	return host
}

// Fingerprint is a short hash of text.
func Fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// planeMeta is the metadata of an object of the storage plane. It has no owner, since the plane
// must outlive a set that is deleted by mistake.
func planeMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{LabelManagedBy: Manager}}
}

// IsOperator reports whether a pod's labels are those of the chart's operator, or of one that
// runs in simplyblock's Deployment.
func IsOperator(labels map[string]string) bool {
	fromChart := labels["app.kubernetes.io/name"] == "ballast" && labels["app.kubernetes.io/component"] == "operator"
	return fromChart || labels[LabelApp] == "simplyblock-operator"
}
