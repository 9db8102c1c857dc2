package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// BackedUpPVC is what a backup remembers of its PVC, so that a restore needs neither the PVC nor its namespace.
type BackedUpPVC struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Labels are the first 100, by their keys.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are those that name the BackupPolicy and the QoS limits.
	Annotations      map[string]string                   `json:"annotations,omitempty"`
	StorageClassName string                              `json:"storageClassName,omitempty"`
	AccessModes      []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty"`
	// ReclaimPolicy and MountOptions are the PV's.
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy,omitempty"`
	MountOptions  []string                             `json:"mountOptions,omitempty"`
	// Parameters are those of the StorageClass, as they were when the volume was made.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Encrypted is true for a volume that the backend encrypts. Its keys are not recorded.
	Encrypted bool `json:"encrypted,omitempty"`
	// QoS holds the volume's own limits.
	// +optional
	QoS VolumeLimits `json:"qos,omitzero"`
	// Policy is the BackupPolicy that the PVC followed.
	Policy *BackedUpPolicy `json:"policy,omitempty"`
}

// VolumeLimits bound a volume's I/O, in operations and megabytes a second. Zero means unlimited.
type VolumeLimits struct {
	IOPS        int `json:"iops,omitempty"`
	ReadWriteMB int `json:"readWriteMB,omitempty"`
	ReadMB      int `json:"readMB,omitempty"`
	WriteMB     int `json:"writeMB,omitempty"`
}

// BackedUpPolicy lets a restore create a BackupPolicy again that was lost with its namespace.
type BackedUpPolicy struct {
	Namespace string `json:"namespace"`
	// NamespaceUID tells the namespace from a later one of its name.
	NamespaceUID types.UID        `json:"namespaceUID"`
	Name         string           `json:"name"`
	Spec         BackupPolicySpec `json:"spec"`
}
