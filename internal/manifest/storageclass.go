package manifest

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// PoolAllowed is the value of PoolLabel on the workers that may use a pool.
const PoolAllowed = "allowed"

// PoolLabel is the CSI topology key of a pool that only some workers may use.
func PoolLabel(pool *v1alpha1.StoragePool) string {
	return "simplyblock.io/pool." + strings.Join([]string{pool.Namespace, pool.Spec.ClusterName, pool.Name}, ".")
}

// Restricted reports whether only the pool's allowedNodes may use it.
func Restricted(pool *v1alpha1.StoragePool) bool {
	return ptr.Deref(pool.Spec.DHCHAP, false) && len(pool.Spec.AllowedNodes) > 0
}

// StorageClass provisions volumes in the pool. Its labels tell whose it is, since a cluster-wide
// object cannot have a namespaced owner.
func StorageClass(pool *v1alpha1.StoragePool, clusterUUID string) *storagev1.StorageClass {
	p := ptr.Deref(pool.Spec.StorageClassParameters, v1alpha1.StorageClassParameters{})
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name: strings.Join([]string{"simplyblock", pool.Namespace, pool.Spec.ClusterName, pool.Name}, "-"),
			Labels: map[string]string{
				"storage.simplyblock.io/namespace": pool.Namespace,
				"storage.simplyblock.io/cluster":   pool.Spec.ClusterName,
				"storage.simplyblock.io/pool":      pool.Name,
			},
		},
		Provisioner:          v1alpha1.CSIDriver,
		VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
		ReclaimPolicy:        new(corev1.PersistentVolumeReclaimDelete),
		AllowVolumeExpansion: new(true),
		Parameters: map[string]string{
			"cluster_id":               clusterUUID,
			"pool_name":                pool.Name,
			"qos_rw_iops":              cmp.Or(p.QoSRWIOPS, "0"),
			"qos_rw_mbytes":            cmp.Or(p.QoSRWMBytes, "0"),
			"qos_r_mbytes":             cmp.Or(p.QoSRMBytes, "0"),
			"qos_w_mbytes":             cmp.Or(p.QoSWMBytes, "0"),
			"compression":              cmp.Or(p.Compression, "False"),
			"encryption":               titleBool(p.Encryption),
			"replicate":                titleBool(p.Replicate),
			"lvol_priority_class":      cmp.Or(p.LvolPriorityClass, "0"),
			"fabric":                   cmp.Or(p.Fabric, "tcp"),
			"max_namespace_per_subsys": cmp.Or(p.MaxNamespacePerSubsys, "1"),
			"tune2fs_reserved_blocks":  p.Tune2fsReservedBlocks,
			ParameterFSType:            cmp.Or(p.Filesystem, "xfs"),
		},
	}
	if Restricted(pool) {
		class.Parameters["dhchap_node_label"] = PoolLabel(pool)
		class.AllowedTopologies = []corev1.TopologySelectorTerm{{
			MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: PoolLabel(pool), Values: []string{PoolAllowed}}},
		}}
	}
	return class
}

func titleBool(on *bool) string {
	if ptr.Deref(on, false) {
		return "True"
	}
	return "False"
}

// ParameterFSType is the parameter of a StorageClass that names the filesystem.
const ParameterFSType = "csi.storage.k8s.io/fstype"

// VolumeParameters picks, from a class's parameters or a PV's attributes, those that describe the volume wherever it is. It leaves out
// all that it does not know, since that could be secret.
func VolumeParameters(all map[string]string) map[string]string {
	picked := map[string]string{}
	for key := range StorageClass(&v1alpha1.StoragePool{}, "").Parameters {
		if value, set := all[key]; set && key != "cluster_id" && key != "pool_name" && key != ParameterFSType {
			picked[key] = value
		}
	}
	return picked
}

// Encrypts reports whether a class's parameters or a PV's attributes ask for encryption, as the CSI driver reads them.
func Encrypts(parameters map[string]string) bool {
	on, _ := strconv.ParseBool(parameters["encryption"])
	return on
}

// LimitsOf returns the QoS limits in a class's parameters. One that is no number counts as unlimited.
func LimitsOf(parameters map[string]string) storage.QoS {
	limit := func(key string) int {
		value, _ := strconv.Atoi(parameters[key])
		return max(value, 0)
	}
	return storage.QoS{
		IOPS:        limit("qos_rw_iops"),
		ReadWriteMB: limit("qos_rw_mbytes"),
		ReadMB:      limit("qos_r_mbytes"),
		WriteMB:     limit("qos_w_mbytes"),
	}
}
