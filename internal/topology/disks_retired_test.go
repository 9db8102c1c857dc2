package topology_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestADiskCountsAsRetiredUntilItWorksAgain(t *testing.T) {
	now := time.Unix(1e9, 0)
	type list = []v1alpha1.RetiredDevice
	wellFor := func(d time.Duration) list {
		return list{{UUID: "disk", WorkingSince: new(metav1.NewTime(now.Add(-d)))}}
	}
	empty := list{{UUID: "disk"}}
	online, removed := storage.Device{Status: storage.DeviceOnline}, storage.Device{Status: storage.DeviceRemoved}
	for name, c := range map[string]struct {
		known, want list
		device      storage.Device
	}{
		"rebuilt":              {device: storage.Device{Status: storage.DeviceMigrated}, want: empty},
		"failed with its data": {device: removed},
		"not checked yet":      {known: empty, device: online, want: wellFor(0)},
		"found to be absent":   {known: wellFor(time.Minute), device: storage.Device{Status: storage.DeviceOnline, Unhealthy: true}, want: empty},
		"missed at a start":    {known: empty, device: removed, want: empty},
		"back in service":      {known: wellFor(time.Hour), device: online},
		"failed after that":    {known: wellFor(time.Hour), device: removed},
	} {
		c.device.ID = "disk"
		node := storage.Node{Status: storage.NodeOnline, Devices: []storage.Device{c.device}}
		assert.Equal(t, c.want, topology.RetiredDevices(c.known, node, now), name)
	}
}
