package simplyblock

import (
	"context"
	"net/http"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Devices lists a node's devices. It fails with a bare 500 while one of them has no address.
func (c *Client) Devices(ctx context.Context, cluster, node string) ([]storage.Device, error) {
	return list[deviceReply](ctx, c, clusterRoute("{}/storage-nodes/{}/devices/", cluster, node))
}

// RemoveDevice takes a device out of service, with no check of fault tolerance. Its data is not rebuilt until PromoteNode.
func (c *Client) RemoveDevice(ctx context.Context, cluster, node, device string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/storage-nodes/{}/devices/{}/remove", cluster, node, device), nil, nil)
}

type deviceReply struct {
	ID          string        `json:"id"`
	Status      string        `json:"status"`
	Model       string        `json:"model"`
	Serial      string        `json:"serial_number"`
	PCIeAddress string        `json:"pcie_address"`
	Size        int64         `json:"size"`
	Capacity    capacityReply `json:"capacity"`
	Partition   bool          `json:"is_partition"`
	Healthy     *bool         `json:"health_check"`
}

func (r deviceReply) plain() storage.Device {
	return storage.Device{
		ID: r.ID, Status: storage.DeviceStatus(r.Status), Model: r.Model, Serial: r.Serial, PCIeAddress: r.PCIeAddress,
		Size: r.Size, Capacity: storage.Capacity(r.Capacity), SharesJournal: r.Partition, Unhealthy: !ptr.Deref(r.Healthy, true),
	}
}
