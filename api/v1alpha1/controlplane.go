package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ControlPlaneName is the name of the one ControlPlane that counts, in the operator's namespace.
const ControlPlaneName = "simplyblock"

// The phases of a ControlPlane.
const (
	ControlPlaneInitializing = "Initializing"
	ControlPlaneReady        = "Ready"
)

// ControlPlaneSpec holds defaults for all storage clusters.
type ControlPlaneSpec struct {
	// Image is the storage-node image of every StorageNodeSet that names none.
	Image string `json:"image,omitempty"`
}

// ControlPlaneStatus tells whether simplyblock's control plane answers.
type ControlPlaneStatus struct {
	StandardStatus `json:",inline"`

	// +kubebuilder:validation:Enum=Initializing;Ready
	Phase   string `json:"phase,omitempty"`
	Message string `json:"message,omitempty"`
	// LastChecked is the time of the last check whose result differed from the one before.
	LastChecked *metav1.Time `json:"lastChecked,omitempty"`
}

// ControlPlane reports the readiness of simplyblock's control plane.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ControlPlaneSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status ControlPlaneStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *ControlPlane) Standard() *StandardStatus { return &o.Status.StandardStatus }

// ControlPlaneList is a list of ControlPlane objects.
// +kubebuilder:object:root=true
type ControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ControlPlane `json:"items"`
}
