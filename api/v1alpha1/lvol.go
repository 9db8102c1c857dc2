package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterVolumes is the name of the Lvol that Ballast keeps in each namespace with a StorageCluster.
const ClusterVolumes = "cluster-volumes"

// The reasons of a ready Task or Lvol.
const (
	ReasonListed = "Listed"
	// ReasonTruncated means that the list was cut, to keep the object small.
	ReasonTruncated = "Truncated"
)

// LvolSpec selects the volumes to list. It changes nothing in the backend.
type LvolSpec struct {
	// ClusterName names a StorageCluster in the same namespace. Default: all of them.
	ClusterName string `json:"clusterName,omitempty"`
	// PoolName names a pool of the backend. Default: all of them.
	PoolName string `json:"poolName,omitempty"`
}

// LvolStatus lists the backend's volumes.
type LvolStatus struct {
	StandardStatus `json:",inline"`

	// Lvols has the clones first, then the other volumes, each by name.
	Lvols []LvolEntry `json:"lvols,omitempty"`
	// Total counts the selected volumes, listed or not.
	// +optional
	Total int `json:"total"`
	// Clones counts those of them that were cloned from a snapshot.
	// +optional
	Clones int `json:"clones"`
	// Omitted counts those that did not fit into the list.
	// +optional
	Omitted int `json:"omitted"`
	// UpdatedAt is when this status last changed.
	UpdatedAt *metav1.MicroTime `json:"updatedAt,omitempty"`
}

// LvolEntry is one logical volume.
type LvolEntry struct {
	UUID        string `json:"uuid"`
	LvolName    string `json:"lvolName"`
	ClusterName string `json:"clusterName"`
	PoolName    string `json:"poolName"`
	NodeUUID    string `json:"nodeUUID"`
	// Size is in bytes.
	Size int64 `json:"size"`
	// PVCName is what the CSI driver told the backend.
	PVCName string `json:"pvcName,omitempty"`
	// ClonedFromSnapshot is the UUID of a clone's snapshot. Other volumes have it empty rather than
	// absent, since JSONPath tools disagree on how a missing field compares.
	ClonedFromSnapshot string `json:"clonedFromSnapshot"`
	// SourceSnapshotName is that snapshot's name.
	SourceSnapshotName string `json:"sourceSnapshotName,omitempty"`
}

// Lvol is a read-only list of logical volumes.
// +kubebuilder:resource:shortName=simplyblocklvol
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Volumes",type=integer,JSONPath=`.status.total`
// +kubebuilder:printcolumn:name="Clones",type=integer,JSONPath=`.status.clones`
// +kubebuilder:printcolumn:name="Omitted",type=integer,JSONPath=`.status.omitted`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Lvol struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec LvolSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status LvolStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *Lvol) Standard() *StandardStatus { return &o.Status.StandardStatus }

// LvolList is a list of Lvol objects.
// +kubebuilder:object:root=true
type LvolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Lvol `json:"items"`
}
