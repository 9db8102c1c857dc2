package v1alpha1

// Reasons of the events on a StorageNodeOps. Each is mirrored on its StorageNode.
const (
	EventOpsFailed               = "OpsFailed"
	EventOpsCancelled            = "OpsCancelled"
	EventOpsRefused              = "OpsRefused"
	EventOpsAlreadyDone          = "OpsAlreadyDone"
	EventPinnedVolumeBlocking    = "PinnedVolumeBlocking"
	EventUnmanagedVolumeBlocking = "UnmanagedVolumeBlocking"
	EventSnapshotBlocking        = "SnapshotBlocking"
	EventInvalidPinTarget        = "InvalidPinTarget"
	EventDrainNoMigrationTarget  = "DrainNoMigrationTarget"
	EventDrainPaused             = "DrainPaused"
	EventWriteOffWarning         = "WriteOffWarning"
	EventRemovalWarning          = "RemovalWarning"
	EventMigrationRetry          = "MigrationRetry"
	EventNodeRemoved             = "NodeRemoved"
	EventNodeResumed             = "NodeResumed"
)

// Reasons of the events on a VolumeMigration.
const (
	EventMigrationRequested = "MigrationRequested"
	EventMigrationStarted   = "MigrationStarted"
	EventMigrationCompleted = "MigrationCompleted"
	EventMigrationFailed    = "MigrationFailed"
	EventMigrationAborted   = "MigrationAborted"
	EventMigrationStuck     = "MigrationStuck"
	EventAbortTooLate       = "AbortTooLate"
	EventPathsNotReady      = "PathsNotReady"
)
