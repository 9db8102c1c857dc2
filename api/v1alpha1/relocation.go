package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Reasons of the events of action migrate. Each is mirrored on the StorageNode.
const (
	EventTargetWorkerLabeled = "TargetWorkerLabeled"
	EventMigrateStarted      = "MigrateStarted"
	EventMigrateReturned     = "MigrateReturned"
	EventMigratePromoted     = "MigratePromoted"
	EventMigrateCompleted    = "MigrateCompleted"
)

// AnnotationRelistedBy on a StorageNodeSet holds the UID of the last relocation that edited its
// workers. It is written with the edit, so that no crash can make that happen twice.
const AnnotationRelistedBy = "ballast.simplyblock.io/relisted-by"

// AnnotationAcceptDataLoss on a StorageNodeOps holds the UUID of its node. Together with an override,
// it lets the operation give up disks whose data the other nodes cannot rebuild.
const AnnotationAcceptDataLoss = "ballast.simplyblock.io/accept-data-loss"

// Relocation is what action migrate has done so far.
type Relocation struct {
	// Adopted means that the backend was asked to take in disks that the node had found on its old worker.
	Adopted bool `json:"adopted,omitempty"`
	// Labeled means that the target has joined the storage plane.
	Labeled bool `json:"labeled,omitempty"`
	// TargetIP is the management IP that proves the move. It is set once the target is prepared.
	TargetIP string `json:"targetIP,omitempty"`
	// LeftAt is when the node was seen to stop serving on its old worker.
	LeftAt *metav1.MicroTime `json:"leftAt,omitempty"`
	// Started means that this round's restart on the target may have been sent.
	Started bool `json:"started,omitempty"`
	// Returns counts the times that the node came back on its old worker instead.
	Returns int32 `json:"returns,omitempty"`
	// Promoted means that the node's devices on the target have been taken into service.
	Promoted bool `json:"promoted,omitempty"`
	// Relisted means that the set's workers have been edited. A revert is left alone.
	Relisted bool `json:"relisted,omitempty"`
}
