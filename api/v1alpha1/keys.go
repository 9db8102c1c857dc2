package v1alpha1

// Finalizers. Those without Ballast's prefix are the ones that simplyblock's operator stored.
const (
	FinalizerCluster    = "storage.simplyblock.io/cluster-finalizer"
	FinalizerClusterOps = "storage.simplyblock.io/storageclusterops-finalizer"
	FinalizerNodeSet    = "storage.simplyblock.io/storagenodeset-finalizer"
	FinalizerNode       = "storage.simplyblock.io/storagenode-finalizer"
	FinalizerPool       = "storage.simplyblock.io/storagepool-finalizer"
	FinalizerOperation  = "ballast.simplyblock.io/restore-service"
)

// Annotations that pin a PVC's volume to a storage node.
const (
	AnnotationSelectedNode = "simplyblock.io/selected-storage-node"
	AnnotationPinnedVolume = "simplyblock.io/pinned-volume"
	AnnotationHostID       = "simplyblock.io/host-id"
	AnnotationLegacyHostID = "simplybk/host-id"
)

// Labels on the objects that operations create.
const (
	// LabelDrainNode holds the UUID of the node that a VolumeMigration helps to empty.
	LabelDrainNode = "storage.simplyblock.io/drain-node"
	// LabelRebalancer marks a VolumeMigration as an optimisation, which yields to all others.
	LabelRebalancer = "storage.simplyblock.io/rebalancer"
	// LabelPathsFor holds the UID of the object that a Job connects or releases paths for.
	LabelPathsFor = "ballast.simplyblock.io/paths-for"
)

// CSIDriver is the name of simplyblock's CSI driver.
const CSIDriver = "csi.simplyblock.io"
