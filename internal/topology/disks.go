package topology

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// The storage-node image applies one kind of disk filter, and silently ignores the others. The first
// of these that is given wins: pcieAllowList, pcieModel with driveSizeRange, deviceNames, pcieDenyList.

// DiskSelectors names the given filters that pick disks by something other than their address.
func DiskSelectors(s v1alpha1.NodeSettings) []string {
	var fields []string
	if s.PCIeModel != "" {
		fields = append(fields, "pcieModel")
	}
	if s.DriveSizeRange != "" {
		fields = append(fields, "driveSizeRange")
	}
	if len(s.DeviceNames) > 0 {
		fields = append(fields, "deviceNames")
	}
	return fields
}

// ValidateDisks refuses the settings in force on a worker if the image would take a disk that one of
// the filters leaves out. An allow list names each disk that is taken, so nothing beside it is refused.
func ValidateDisks(worker string, s v1alpha1.NodeSettings) error {
	const remedy = "list the worker's disks in pcieAllowList, or keep only one of these filters, " +
		"counting those that the worker inherits from its set"
	var p Problems
	selectors := DiskSelectors(s)
	switch {
	case len(s.PCIeAllowList) > 0:
	case len(s.PCIeDenyList) > 0 && len(selectors) > 0:
		p.Addf("pcieDenyList", "the storage-node image ignores it beside %s, so worker %s could lose a denied disk; %s",
			strings.Join(selectors, " and "), worker, remedy)
	case len(s.DeviceNames) > 0 && len(selectors) > 1:
		p.Addf("deviceNames", "the storage-node image ignores it beside %s, so worker %s could lose other disks; %s",
			selectors[0], worker, remedy)
	case slices.ContainsFunc(s.DeviceNames, func(name string) bool { return strings.Contains(name, "/") }):
		p.Addf("deviceNames", "a path matches no disk on worker %s; write the bare name, like nvme0n1", worker)
	}
	return p.Err()
}

// WithoutOverridingFilters drops the filters that would make the image ignore a deny list or device names.
func WithoutOverridingFilters(s v1alpha1.NodeSettings) v1alpha1.NodeSettings {
	if len(s.PCIeDenyList)+len(s.DeviceNames) > 0 {
		s.PCIeModel, s.DriveSizeRange = "", ""
	}
	if len(s.PCIeDenyList) > 0 {
		s.DeviceNames = nil
	}
	return s
}

// DeviceLostAt returns a time by which all of a node's failed disks had stopped taking writes, or nil if its StorageNode is behind.
func DeviceLostAt(object *v1alpha1.StorageNode, node storage.Node) *metav1.MicroTime {
	if object == nil || object.Status.Resources == nil || int(object.Status.Resources.FailedDevices) != node.FailedDeviceCount() {
		return nil
	}
	return object.Status.DeviceLostAt
}

// healthLag is how long a disk that is gone can be seen as healthy, since the backend checks it only now and then.
const healthLag = 2 * time.Minute

// RetiredDevices carries forward which disks hold no data. One that has looked well for long is dropped, since it may take some.
func RetiredDevices(known []v1alpha1.RetiredDevice, node storage.Node, now time.Time) (retired []v1alpha1.RetiredDevice) {
	if node.DevicesUnreadable {
		return known
	}
	for _, device := range node.Devices {
		entry := v1alpha1.RetiredDevice{UUID: device.ID}
		i := slices.IndexFunc(known, func(r v1alpha1.RetiredDevice) bool { return r.UUID == device.ID })
		switch {
		case device.Status == storage.DeviceMigrated:
		case i < 0, known[i].WorkingSince != nil && now.Sub(known[i].WorkingSince.Time) > healthLag:
			continue
		case node.Serving() && device.Working() && !slices.Contains(node.PhantomDevices(), device):
			entry.WorkingSince = cmp.Or(known[i].WorkingSince, new(metav1.NewTime(now.Truncate(time.Second))))
		}
		retired = append(retired, entry)
	}
	return retired
}

// OnlyRetiredMissing reports whether the node has disks to write off, and none of them holds data.
func OnlyRetiredMissing(object *v1alpha1.StorageNode, node storage.Node) bool {
	holdsData := func(d storage.Device) bool {
		return !slices.Contains(object.Status.RetiredDevices, v1alpha1.RetiredDevice{UUID: d.ID})
	}
	return object != nil && len(node.RemovedDevices()) > 0 && !slices.ContainsFunc(node.RemovedDevices(), holdsData)
}
