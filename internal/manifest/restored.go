package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// RestoredName names both the volume and the PV of a restore.
func RestoredName(restore *v1alpha1.BackupRestore) string { return "restore-" + string(restore.UID) }

// RestoredPVC can bind only to the restore's PV. It has no owner, so that it outlives the restore.
func RestoredPVC(restore *v1alpha1.BackupRestore, class string) *corev1.PersistentVolumeClaim {
	template := restore.Spec.PVCTemplate.DeepCopy()
	pvc := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: restore.Namespace, Name: cmp.Or(restore.Status.PVCName, template.Metadata.Name, restore.Name+"-restored"),
			Labels: template.Metadata.Labels, Annotations: template.Metadata.Annotations,
		},
		Spec: template.Spec,
	}
	spec := &pvc.Spec
	spec.VolumeName, spec.StorageClassName = RestoredName(restore), &class
	spec.DataSource, spec.DataSourceRef, spec.Selector, spec.VolumeAttributesClassName = nil, nil, nil, nil
	if len(spec.AccessModes) == 0 {
		spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	// Mounting a raw block volume as a filesystem would format it.
	if mode := corev1.PersistentVolumeMode(restore.Status.VolumeMode); spec.VolumeMode == nil && mode != "" {
		spec.VolumeMode = &mode
	}
	return pvc
}

// RestoredPV is the PV that the CSI driver would have made for the volume. paths must not be empty.
func RestoredPV(
	restore *v1alpha1.BackupRestore,
	pvc *corev1.PersistentVolumeClaim,
	class *storagev1.StorageClass,
	volume storage.Volume,
	paths []storage.Path,
) *corev1.PersistentVolume {
	cluster := restore.Status.ClusterUUID
	attributes := map[string]string{}
	maps.Copy(attributes, class.Parameters)
	maps.DeleteFunc(attributes, func(key, _ string) bool { return strings.HasPrefix(key, "csi.storage.k8s.io/") })
	maps.Copy(attributes, connectionAttributes(cluster, volume, paths))
	source := &corev1.CSIPersistentVolumeSource{
		Driver: v1alpha1.CSIDriver, VolumeHandle: cluster + ":" + volume.PoolID + ":" + volume.ID, VolumeAttributes: attributes,
	}
	if mode := pvc.Spec.VolumeMode; mode == nil || *mode == corev1.PersistentVolumeFilesystem {
		source.FSType = restore.Status.FSType
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name: RestoredName(restore),
			// Without it, Kubernetes would not have the driver delete the volume.
			Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": v1alpha1.CSIDriver},
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *pvc.Spec.Resources.Requests.Storage()},
			AccessModes:                   pvc.Spec.AccessModes,
			VolumeMode:                    pvc.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1",
				Kind:       "PersistentVolumeClaim",
				Namespace:  pvc.Namespace,
				Name:       pvc.Name,
				UID:        pvc.UID,
			},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: source},
			NodeAffinity:           affinityOf(class),
		},
	}
}

func connectionAttributes(cluster string, volume storage.Volume, paths []storage.Path) map[string]string {
	type connection struct {
		IP   string `json:"ip"`
		Port int    `json:"port"`
	}
	connections := make([]connection, len(paths))
	for i, path := range paths {
		connections[i] = connection{path.IP, path.Port}
	}
	encoded, _ := json.Marshal(connections) // Strings and numbers always encode.
	first := paths[0]
	return map[string]string{
		"cluster_id":  cluster,
		"uuid":        volume.ID,
		"name":        volume.ID,
		"model":       first.NQN[strings.LastIndex(first.NQN, ":")+1:],
		"nqn":         first.NQN,
		"targetType":  first.Transport,
		"nsId":        strconv.Itoa(max(volume.NamespaceID, 1)),
		"connections": string(encoded),
		"reconnectDelay": strconv.Itoa(
			first.ReconnectDelay,
		),
		"nrIoQueues":  strconv.Itoa(first.IOQueues),
		"ctrlLossTmo": strconv.Itoa(first.LossTimeout),
		"hostIface":   first.HostInterface,
	}
}

// affinityOf keeps a restricted pool's volume on the workers that may use it.
func affinityOf(class *storagev1.StorageClass) *corev1.VolumeNodeAffinity {
	var terms []corev1.NodeSelectorTerm
	for _, topology := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, label := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(
				term.MatchExpressions,
				corev1.NodeSelectorRequirement{Key: label.Key, Operator: corev1.NodeSelectorOpIn, Values: slices.Clone(label.Values)},
			)
		}
		terms = append(terms, term)
	}
	if len(terms) == 0 {
		return nil
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}
