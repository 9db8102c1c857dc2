package storage

import "time"

// PrepareWindow is how long the backend keeps a prepared migration before it cancels it silently.
const PrepareWindow = 300 * time.Second

// MigrationState reduces the backend's status and phase of a migration into what matters.
type MigrationState string

// The states of a migration.
const (
	// MigrationPrepared has a target side, and may still be cancelled safely.
	MigrationPrepared MigrationState = "prepared"
	// MigrationCopying has been continued, and must be left to finish.
	MigrationCopying   MigrationState = "copying"
	MigrationDone      MigrationState = "done"
	MigrationFailed    MigrationState = "failed"
	MigrationCancelled MigrationState = "cancelled"
)

// Migration is the move of one NVMe subsystem between nodes.
type Migration struct {
	ID                 string
	SourceID, TargetID string
	State              MigrationState
	// Phase is the backend's word for the stage of the work.
	Phase                           string
	SnapshotsCopied, SnapshotsTotal int
	// Error may be left over from a retry, so judge by State.
	Error string
	// Paths are told only in the answer to the request that prepares the migration.
	Paths []Path
}

// Active reports whether the migration still holds its subsystem.
func (m Migration) Active() bool {
	return m.State == MigrationPrepared || m.State == MigrationCopying
}

// Path is an NVMe-oF address with its connection settings. Times are in seconds.
type Path struct {
	NQN, Transport, IP string
	Port               int
	IOQueues           int
	ReconnectDelay     int
	FastIOFailTimeout  int
	KeepAliveTimeout   int
	LossTimeout        int
	HostInterface      string
}
