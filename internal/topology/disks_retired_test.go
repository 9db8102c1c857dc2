package topology_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestADiskCountsAsRetiredUntilItWorksAgain(t *testing.T) {
	known := []string{"disk"}
	for name, c := range map[string]struct {
		known, want []string
		device      storage.Device
	}{
		"rebuilt":               {device: storage.Device{Status: storage.DeviceMigrated}, want: known},
		"failed with its data":  {device: storage.Device{Status: storage.DeviceRemoved}},
		"listed, but absent":    {known: known, device: storage.Device{Status: storage.DeviceOnline, Unhealthy: true}, want: known},
		"missed at a start":     {known: known, device: storage.Device{Status: storage.DeviceRemoved}, want: known},
		"back in service again": {known: known, device: storage.Device{Status: storage.DeviceOnline}},
	} {
		c.device.ID = "disk"
		node := storage.Node{Status: storage.NodeOnline, Devices: []storage.Device{c.device}}
		assert.Equal(t, c.want, topology.RetiredDevices(c.known, node), name)
	}
}
