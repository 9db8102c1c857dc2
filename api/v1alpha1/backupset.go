package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// MaxSetSize is how many PVCs one BackupSet can hold.
const MaxSetSize = 100

// The reasons of warnings on a BackupSet and its policy.
const (
	EventSetFailed  = "BackupSetFailed"
	EventThawFailed = "ThawFailed"
)

// SetPhase is how a BackupSet stands.
type SetPhase string

// The phases.
const (
	// SetPending lasts until the set's backups are ready for their snapshots.
	SetPending SetPhase = "Pending"
	// SetSnapshotting covers the freeze, the snapshots and the thaw.
	SetSnapshotting SetPhase = "Snapshotting"
	SetInProgress   SetPhase = "InProgress"
	SetDone         SetPhase = "Done"
	SetFailed       SetPhase = "Failed"
)

// Final reports whether the set has ended.
func (p SetPhase) Final() bool { return p == SetDone || p == SetFailed }

// BeforeUpload reports whether the set's backups must still wait for their snapshots.
func (p SetPhase) BeforeUpload() bool { return p == "" || p == SetPending || p == SetSnapshotting }

// BackupSetSpec asks for one run of a BackupPolicy.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
type BackupSetSpec struct {
	// ClusterName names the StorageCluster: in this namespace, or else in the operator's.
	// +kubebuilder:validation:MaxLength=253
	ClusterName string `json:"clusterName"`
	// PolicyName names the BackupPolicy: in this namespace, or else in the cluster's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	PolicyName string `json:"policyName"`
	// PVCs are in this namespace. Default: all that follow the policy.
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	PVCs []string `json:"pvcs,omitempty"`
}

// BackupSetStatus describes the run.
type BackupSetStatus struct {
	StandardStatus `json:",inline"`

	Phase   SetPhase `json:"phase,omitempty"`
	Message string   `json:"message,omitempty"`
	// +optional
	SetSnapshots `json:",inline"`

	Members []SetMember `json:"members,omitempty"`
	// Problem says why the set will fail, although its backups may succeed one by one.
	Problem string `json:"problem,omitempty"`
	// Frozen is set while pods may be frozen.
	Frozen *FrozenPods `json:"frozen,omitempty"`
}

// SetSnapshots tells how the snapshots of a set were taken.
type SetSnapshots struct {
	// TakenAt is when they were asked for.
	TakenAt *metav1.MicroTime `json:"takenAt,omitempty"`
	// Spread is the most that can lie between the first snapshot and the last.
	Spread *metav1.Duration `json:"spread,omitempty"`
	// Consistent is true if the policy's hooks kept the application frozen for all of them.
	// +optional
	Consistent bool `json:"consistent"`
	// Caveat says why they may not restore the application: they lack one of its PVCs, or its freeze failed.
	Caveat string `json:"caveat,omitempty"`
}

// SetMember is one PVC of a set.
type SetMember struct {
	PVC string `json:"pvc"`
	// Backup names its StorageBackup.
	Backup string `json:"backup"`
	// SnapshotID is set if its snapshot was taken with the others.
	SnapshotID string `json:"snapshotID,omitempty"`
}

// FrozenPods holds what is needed to thaw an application, whatever becomes of its policy.
type FrozenPods struct {
	Since metav1.Time `json:"since"`
	Pods  []FrozenPod `json:"pods"`
	Hooks BackupHooks `json:"hooks"`
	// ThawingSince is when Ballast first tried to run the thaw again.
	ThawingSince *metav1.Time `json:"thawingSince,omitempty"`
}

// FrozenPod names a pod in the set's namespace.
type FrozenPod struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// SetMembership is what a backup remembers of its BackupSet, which it outlives.
type SetMembership struct {
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
	PolicyName string    `json:"policyName"`
	// Size is the number of the set's PVCs.
	Size int32 `json:"size"`
	// Together is false if this backup's snapshot had to be taken apart from the others.
	Together bool `json:"together,omitempty"`
	// +optional
	SetSnapshots `json:",inline"`
}

// WholeSet reports whether the backups, which are of one set, restore all of its PVCs as of one run.
func WholeSet(members []StorageBackup) bool {
	pvcs := sets.New[string]()
	for i := range members {
		if s := &members[i].Status; s.Phase == BackupDone && s.Set.Together && members[i].DeletionTimestamp == nil {
			pvcs.Insert(s.LvolID)
		}
	}
	return len(members) > 0 && pvcs.Len() == int(members[0].Status.Set.Size)
}

// BackupSet backs up several PVCs as of one moment. Their StorageBackups outlive it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.spec.policyName`
// +kubebuilder:printcolumn:name="Spread",type=string,JSONPath=`.status.spread`
// +kubebuilder:printcolumn:name="Consistent",type=boolean,JSONPath=`.status.consistent`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type BackupSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupSetSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status BackupSetStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *BackupSet) Standard() *StandardStatus { return &o.Status.StandardStatus }

// BackupSetList is a list of BackupSet objects.
// +kubebuilder:object:root=true
type BackupSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupSet `json:"items"`
}
