package v1alpha1

// DeviceFacts describe one disk.
type DeviceFacts struct {
	UUID string `json:"uuid"`
	// Node is named as in NodeFacts.
	Node     string `json:"node"`
	NodeUUID string `json:"nodeUUID"`
	// Status is the backend's word for the disk.
	Status string `json:"status"`
	// Failed means that it holds data that cannot be read, although its node serves.
	Failed      bool   `json:"failed,omitempty"`
	Model       string `json:"model,omitempty"`
	Serial      string `json:"serial,omitempty"`
	PCIeAddress string `json:"pcieAddress,omitempty"`
	SizeBytes   int64  `json:"sizeBytes"`
	// UsedBytes is absent without a sample.
	UsedBytes *int64 `json:"usedBytes,omitempty"`
}

// DeviceChange is what action remove-device or replace-device has done so far.
type DeviceChange struct {
	// UUID is the disk that spec.device names.
	UUID string `json:"uuid,omitempty"`
	// Kept counts the node's other disks that worked at the start.
	Kept int `json:"kept"`
	// WrittenOff means that the backend was asked to rebuild a disk's data.
	WrittenOff bool `json:"writtenOff,omitempty"`
	// Adopted means that it was asked to take a new disk into service.
	Adopted bool `json:"adopted,omitempty"`
}

// ConditionJournalsRestored is false on a StorageCluster while a node that has lost disks may be running without its journal.
const ConditionJournalsRestored = "JournalsRestored"

// ReasonJournalMissing is the reason of that condition, which is absent otherwise.
const ReasonJournalMissing = "JournalMissing"
