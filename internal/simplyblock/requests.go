package simplyblock

import (
	"github.com/ballast-storage/ballast/internal/storage"
)

// Owner names the resource whose status the backend updates by itself.
type Owner struct {
	Namespace, Name string
}

// NewCluster is what creating a cluster takes. Zero values other than Parity mean the default.
type NewCluster struct {
	// Owner's name is also the cluster's.
	Owner                                   Owner
	Data, Parity                            int
	MaxSubsystems, SPDKCores                int
	HugePages                               int64
	Warning, Critical                       storage.Threshold
	NodeAffinity, FailureDomains            bool
	Fabric, ClientDataNIC                   string
	NVMfBasePort, RPCBasePort, SNodeAPIPort int
	VaultURL                                string
	Backup                                  *BackupStore
}

// BackupStore is a cluster's S3 store.
type BackupStore struct {
	Endpoint                                       string
	AccessKeyID, SecretAccessKey                   storage.Secret
	SnapshotBackups, WithCompression, LocalTesting *bool
	SecondaryTarget                                *int32
}

// NewHost is what adding a worker takes. The backend makes one node for each of its slots.
type NewHost struct {
	// Owner is the StorageNodeSet. SPDK pods go into its namespace.
	Owner Owner
	// Address is the worker's storage-node pod, as host:port.
	Address                               string
	ManagementNIC                         string
	DataNICs                              []string
	SPDKImage, SPDKProxyImage, SPDKMemory string
	// JournalDevice gives the journal a whole device instead of partitions.
	JournalDevice                 bool
	JournalPercent, JournalCopies *int32
	Format4K                      bool
	Domain                        *int32
	Expand                        bool
}

// NewPool is what creating a pool takes.
type NewPool struct {
	// Owner's name is also the pool's.
	Owner  Owner
	Limits storage.PoolLimits
	DHCHAP bool
}

// Restore asks for a new volume with a backup's data. NodeID may be empty.
type Restore struct {
	BackupID, VolumeName, PoolID, NodeID string
}

// Restart holds the options of starting a node.
type Restart struct {
	Force, ReattachVolume bool
	// Address relocates the node to another worker's storage-node pod.
	Address string
	// NewDevices are PCIe addresses.
	NewDevices []string
	// SPDKImage and SPDKProxyImage, if set, replace the node's for good. They cannot be combined with the other options.
	SPDKImage, SPDKProxyImage string
}
