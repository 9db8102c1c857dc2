package review

import (
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// devices lists the members' disks, and names the members whose disks the backend does not list.
func (w *clusterView) devices() (facts []v1alpha1.DeviceFacts, unlisted []string) {
	members := w.state.Members()
	slices.SortFunc(members, func(a, b storage.Node) int { return prose.CompareNames(w.name(a.ID), w.name(b.ID)) })
	for _, node := range members {
		if node.DevicesUnreadable {
			unlisted = append(unlisted, w.name(node.ID))
		}
		for _, device := range node.Devices {
			entry := v1alpha1.DeviceFacts{
				UUID: device.ID, Node: w.name(node.ID), NodeUUID: node.ID, Status: string(device.Status),
				Failed: slices.Contains(slices.Concat(node.FailedDevices(), node.PhantomDevices()), device),
				Model:  device.Model, Serial: device.Serial, PCIeAddress: device.PCIeAddress, SizeBytes: device.Size,
			}
			if device.Capacity.Total > 0 && device.Working() {
				entry.UsedBytes = &device.Capacity.Used
			}
			facts = append(facts, entry)
		}
	}
	return facts, unlisted
}

// devicesInUse leaves out the disks that were replaced, which the backend lists for ever.
func devicesInUse(node storage.Node) int {
	return len(slices.DeleteFunc(slices.Clone(node.Devices), func(d storage.Device) bool { return d.Status == storage.DeviceMigrated }))
}
