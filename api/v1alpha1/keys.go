package v1alpha1

// Finalizers. Those without Ballast's prefix are the ones that simplyblock's operator stored.
const (
	FinalizerCluster    = "storage.simplyblock.io/cluster-finalizer"
	FinalizerClusterOps = "storage.simplyblock.io/storageclusterops-finalizer"
	FinalizerNodeSet    = "storage.simplyblock.io/storagenodeset-finalizer"
	FinalizerNode       = "storage.simplyblock.io/storagenode-finalizer"
	FinalizerPool       = "storage.simplyblock.io/storagepool-finalizer"
	FinalizerTask       = "storage.simplyblock.io/task-finalizer"
	FinalizerBackup     = "storage.simplyblock.io/storagebackup-finalizer"
	FinalizerPolicy     = "storage.simplyblock.io/backuppolicy-finalizer"
	FinalizerRestore    = "ballast.simplyblock.io/unclaimed-volume"
	FinalizerThaw       = "ballast.simplyblock.io/thaw"
	FinalizerOperation  = "ballast.simplyblock.io/restore-service"
)

// Annotations that pin a PVC's volume to a storage node.
const (
	AnnotationSelectedNode = "simplyblock.io/selected-storage-node"
	AnnotationPinnedVolume = "simplyblock.io/pinned-volume"
	AnnotationHostID       = "simplyblock.io/host-id"
	AnnotationLegacyHostID = "simplybk/host-id"
)

// Annotations in which Ballast tells what became of a PVC's pin.
const (
	// AnnotationPinApplied holds the pin once the volume has reached that node.
	AnnotationPinApplied = "simplyblock.io/selected-storage-node-applied"
	// AnnotationPinRejected holds a pin that names no node of the volume's cluster.
	AnnotationPinRejected = "simplyblock.io/selected-storage-node-rejected"
	// AnnotationPinConflict says why a valid pin cannot be followed.
	AnnotationPinConflict = "ballast.simplyblock.io/pin-conflict"
)

// Annotations that the CSI driver reads when it creates a PVC's volume.
const (
	// AnnotationPlacementHint names the node to create it on. It is no pin, and the driver removes it.
	AnnotationPlacementHint = "simplyblock.io/placement-hint"
	// AnnotationPodAffinity, if "true", asks for the node on the consumer's worker.
	AnnotationPodAffinity = "simplyblock.io/pod-affinity"
)

// AnnotationRecheckPaths on a StorageCluster has every consumer's paths checked anew, each time that its value changes.
const AnnotationRecheckPaths = "ballast.simplyblock.io/recheck-paths"

// AnnotationTriggerRealignment on a StorageCluster asks for a data realignment now.
const AnnotationTriggerRealignment = "simplyblock.io/trigger-realignment"

// EventPinConflict is the reason of the event on a PVC that gets AnnotationPinConflict.
const EventPinConflict = "PinConflict"

// EventPlacementHintRemoved is the reason of the event on a PVC whose hinted node cannot take its volume.
const EventPlacementHintRemoved = "PlacementHintRemoved"

// Labels on the objects that operations create.
const (
	// LabelDrainNode holds the UUID of the node that a VolumeMigration helps to empty.
	LabelDrainNode = "storage.simplyblock.io/drain-node"
	// LabelRebalancer marks a VolumeMigration as an optimisation, which yields to all others.
	LabelRebalancer = "storage.simplyblock.io/rebalancer"
	// LabelPinnedPV marks a VolumeMigration that follows a pin. It holds a hash of the PV's name.
	LabelPinnedPV = "storage.simplyblock.io/pinned-volume-pv"
	// LabelPathsFor holds the UID of the object that a Job connects or releases paths for.
	LabelPathsFor = "ballast.simplyblock.io/paths-for"
)

// CSIDriver is the name of simplyblock's CSI driver.
const CSIDriver = "csi.simplyblock.io"
