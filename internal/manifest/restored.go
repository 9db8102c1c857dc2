package manifest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// RestoredPrefix begins the names of restored volumes and their PVs.
const RestoredPrefix = "restore-"

// annotationPreResizeCapacity on a PV has Kubernetes give its PVC that capacity at first, and grow the filesystem at the first mount.
const annotationPreResizeCapacity = "volume.alpha.kubernetes.io/pre-resize-capacity"

// RestoredName names the volume of a restore.
func RestoredName(restore *v1alpha1.BackupRestore) string {
	return RestoredPrefix + string(restore.UID)
}

// RestoredPVName names its PV.
func RestoredPVName(restore *v1alpha1.BackupRestore) string {
	return cmp.Or(restore.Status.AwaitedPVName, RestoredName(restore))
}

// RestoredPVCKey names its PVC.
func RestoredPVCKey(restore *v1alpha1.BackupRestore) client.ObjectKey {
	template := restore.Spec.PVCTemplate.Metadata
	return client.ObjectKey{
		Namespace: cmp.Or(restore.Status.PVCNamespace, template.Namespace, restore.Namespace),
		Name:      cmp.Or(restore.Status.PVCName, template.Name, restore.Name+"-restored"),
	}
}

// RestoredPVC is the PVC that was backed up, but for what the template says. It can bind only to the restore's PV. It has no owner,
// so that it outlives the restore.
func RestoredPVC(restore *v1alpha1.BackupRestore, class string) *corev1.PersistentVolumeClaim {
	template, source := restore.Spec.PVCTemplate.DeepCopy(), ptr.Deref(restore.Status.SourcePVC, v1alpha1.BackedUpPVC{})
	key := RestoredPVCKey(restore)
	pvc := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name,
			Labels:      labels.Merge(source.Labels, template.Metadata.Labels),
			Annotations: labels.Merge(source.Annotations, template.Metadata.Annotations),
		},
		Spec: template.Spec,
	}
	spec := &pvc.Spec
	spec.VolumeName, spec.StorageClassName = RestoredPVName(restore), &class
	spec.DataSource, spec.DataSourceRef, spec.Selector, spec.VolumeAttributesClassName = nil, nil, nil, nil
	if len(spec.AccessModes) == 0 {
		spec.AccessModes = source.AccessModes
	}
	if len(spec.AccessModes) == 0 {
		spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	if spec.Resources.Requests.Storage().IsZero() {
		spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(restore.Status.Size, resource.BinarySI)}
	}
	// Mounting a raw block volume as a filesystem would format it.
	if mode := corev1.PersistentVolumeMode(restore.Status.VolumeMode); spec.VolumeMode == nil && mode != "" {
		spec.VolumeMode = &mode
	}
	return pvc
}

// RestoredPV is the PV that the CSI driver would have made for the volume in that class. paths must not be empty.
func RestoredPV(
	restore *v1alpha1.BackupRestore,
	pvc *corev1.PersistentVolumeClaim,
	class *storagev1.StorageClass,
	volume storage.Volume,
	paths []storage.Path,
) *corev1.PersistentVolume {
	cluster := restore.Status.ClusterUUID
	attributes := labels.Merge(class.Parameters, connectionAttributes(cluster, volume, paths))
	delete(attributes, ParameterFSType)
	source := &corev1.CSIPersistentVolumeSource{
		Driver: v1alpha1.CSIDriver, VolumeHandle: cluster + ":" + volume.PoolID + ":" + volume.ID, VolumeAttributes: attributes,
	}
	// Without it, Kubernetes would not have the driver delete the volume.
	annotations := map[string]string{"pv.kubernetes.io/provisioned-by": v1alpha1.CSIDriver}
	var mountOptions []string
	if mode := pvc.Spec.VolumeMode; mode == nil || *mode == corev1.PersistentVolumeFilesystem {
		source.FSType, mountOptions = restore.Status.FSType, class.MountOptions
		if size := restore.Status.Size; size > 0 && size < volume.Size {
			annotations[annotationPreResizeCapacity] = resource.NewQuantity(size, resource.BinarySI).String()
		}
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: RestoredPVName(restore), Annotations: annotations},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(volume.Size, resource.BinarySI)},
			AccessModes:                   pvc.Spec.AccessModes,
			VolumeMode:                    pvc.Spec.VolumeMode,
			StorageClassName:              class.Name,
			MountOptions:                  mountOptions,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID,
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
		"cluster_id":     cluster,
		"uuid":           volume.ID,
		"name":           volume.ID,
		"model":          first.NQN[strings.LastIndex(first.NQN, ":")+1:],
		"nqn":            first.NQN,
		"targetType":     first.Transport,
		"nsId":           strconv.Itoa(max(volume.NamespaceID, 1)),
		"connections":    string(encoded),
		"reconnectDelay": strconv.Itoa(first.ReconnectDelay),
		"nrIoQueues":     strconv.Itoa(first.IOQueues),
		"ctrlLossTmo":    strconv.Itoa(first.LossTimeout),
		"hostIface":      first.HostInterface,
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
