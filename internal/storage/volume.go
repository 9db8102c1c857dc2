package storage

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Pool groups volumes under shared limits.
type Pool struct {
	ID, Name, Status string
	PoolLimits
	DHCHAP       bool
	AllowedHosts []string
}

// PoolLimits bound a pool. Zero means unlimited.
type PoolLimits struct {
	MaxSize, VolumeMaxSize int64
	QoS                    QoS
}

// QoS holds I/O limits, in operations and megabytes a second. Zero means unlimited.
type QoS struct {
	IOPS, ReadWriteMB, ReadMB, WriteMB int
}

// Volume is a logical volume. The backend's status and health of a volume do not follow outages,
// so they are left out.
type Volume struct {
	ID, Name         string
	PoolID, PoolName string
	// NodeID is the primary. TertiaryID is set with two parities.
	NodeID, TertiaryID string
	NQN                string
	Fabric             string
	// ListedSecondaryID is the standby that the CSI driver is told of. It can be a removed node.
	ListedSecondaryID string
	// Shared means that the subsystem has room for other volumes, and migrates as a batch.
	Shared bool
	Size   int64
	// Data and Parity are the volume's own scheme, which can be weaker than the cluster's. Data is
	// zero when it has none.
	Data, Parity int
	// PVC is the namespace/name of its PVC, if that is known.
	PVC string
	// HA is false for a volume that only its primary serves.
	HA bool
	// Ready is false while the volume is being created, restored or deleted.
	Ready     bool
	Deleting  bool
	Migrating bool
	// Restoring is set while the backend fills it from a backup.
	Restoring bool
	// RestoreFailed is set on a volume that a restore could not fill.
	RestoreFailed bool
	// BackupPolicy names the backend policy that applies to it, if any.
	BackupPolicy string
	// NamespaceID is its number within the subsystem.
	NamespaceID int
	// QoS holds the volume's own limits.
	QoS QoS
	// ClonedFrom is the UUID of a snapshot.
	ClonedFrom   string
	AllowedHosts []string
}

// String names the volume by its PVC where that is known.
func (v Volume) String() string { return cmp.Or(v.PVC, v.Name, v.ID) }

// AnyAllowedHost returns a host NQN for the calls that demand one of a restricted volume, or "".
func (v Volume) AnyAllowedHost() string {
	if len(v.AllowedHosts) == 0 {
		return ""
	}
	return v.AllowedHosts[0]
}

// Interface is a network interface on which a node offers volumes.
type Interface struct {
	IP string
	// Fabric is TCP or RDMA.
	Fabric string
}

// Snapshot is a snapshot of a volume. The backend does not tell which node records it.
type Snapshot struct {
	ID, Name, PoolID string
	// VolumeID may name a volume that no longer exists, or be empty.
	VolumeID string
	// CreatedAt is in whole seconds.
	CreatedAt time.Time
	Deleting  bool
}

// The pool and the names of the volumes that latency probes write to.
const (
	ProbePool   = "fio-benchmark"
	ProbePrefix = "sb-fio-baseline-"
	// InheritedProbePrefix is what simplyblock's operator called them.
	InheritedProbePrefix = "simplyblock-rebalancer-"
)

// Handle is the parsed volumeHandle of a PersistentVolume.
type Handle struct {
	ClusterID string
	// Pool is a UUID or a name.
	Pool     string
	VolumeID string
}

// ParseHandle reads <cluster UUID>:<pool>:<volume UUID>.
func ParseHandle(text string) (Handle, error) {
	if parts := strings.Split(text, ":"); len(parts) == 3 && parts[1] != "" {
		cluster, clusterOK := ParseUUID(parts[0])
		volume, volumeOK := ParseUUID(parts[2])
		if clusterOK && volumeOK {
			return Handle{ClusterID: cluster, Pool: parts[1], VolumeID: volume}, nil
		}
	}
	return Handle{}, fmt.Errorf("volume handle %q is not <cluster UUID>:<pool>:<volume UUID>", text)
}
