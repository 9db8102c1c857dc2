package simplyblock

import (
	"context"
	"net/http"
	"strconv"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Nodes lists a cluster's nodes, removed ones included, without their devices.
func (c *Client) Nodes(ctx context.Context, cluster string) ([]storage.Node, error) {
	return list[nodeReply](ctx, c, clusterRoute("{}/storage-nodes/", cluster))
}

// Node reads one node, without its devices.
func (c *Client) Node(ctx context.Context, cluster, node string) (storage.Node, error) {
	return one[nodeReply](ctx, c, http.MethodGet, clusterRoute("{}/storage-nodes/{}/", cluster, node), nil)
}

// Addresses lists a node's data interfaces.
func (c *Client) Addresses(ctx context.Context, cluster, node string) ([]storage.Interface, error) {
	return list[nicReply](ctx, c, clusterRoute("{}/storage-nodes/{}/nics", cluster, node))
}

// AddHost queues the creation of a worker's nodes, and returns the UUID of the task. A repeat
// gets a bare 500 while that task is open.
func (c *Client) AddHost(ctx context.Context, cluster string, host NewHost) (string, error) {
	request := hostRequest{
		ownerFields: ownedBy(host.Owner, "storagenodesets"), Namespace: host.Owner.Namespace,
		Address: host.Address, ManagementNIC: host.ManagementNIC, DataNICs: host.DataNICs,
		SPDKImage: host.SPDKImage, SPDKProxyImage: host.SPDKProxyImage, SPDKMemory: host.SPDKMemory,
		JournalPercent: host.JournalPercent, JournalCopies: host.JournalCopies,
		Format4K: host.Format4K, Domain: host.Domain, Expand: host.Expand,
	}
	if !host.JournalDevice {
		request.Partitions = 1
	}
	var task string
	err := c.call(ctx, http.MethodPost, clusterRoute("{}/storage-nodes/", cluster), request, &task)
	return task, err
}

// SuspendNode keeps new volumes off an online node.
func (c *Client) SuspendNode(ctx context.Context, cluster, node string, force bool) error {
	path := clusterRoute("{}/storage-nodes/{}/suspend", cluster, node).withQuery("force", strconv.FormatBool(force))
	return c.call(ctx, http.MethodPost, path, nil, nil)
}

// ResumeNode returns a suspended node to service.
func (c *Client) ResumeNode(ctx context.Context, cluster, node string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/storage-nodes/{}/resume", cluster, node), nil, nil)
}

// ShutdownNode asks a node to stop. The backend may accept the call and do nothing.
func (c *Client) ShutdownNode(ctx context.Context, cluster, node string, force bool) error {
	path := clusterRoute("{}/storage-nodes/{}/shutdown", cluster, node).withQuery("force", strconv.FormatBool(force))
	return c.call(ctx, http.MethodPost, path, nil, nil)
}

// StartNode asks an offline node to start. The backend may accept the call and do nothing. With
// Force it also stops a running node, with no check of fault tolerance.
func (c *Client) StartNode(ctx context.Context, cluster, node string, options Restart) error {
	if options.SPDKImage != "" || options.SPDKProxyImage != "" {
		return c.restartWithImages(ctx, cluster, node, options)
	}
	request := restartRequest{
		Force: options.Force, ReattachVolume: options.ReattachVolume, Address: options.Address, NewDevices: options.NewDevices,
	}
	path := clusterRoute("{}/storage-nodes/{}/restart", cluster, node)
	return c.call(ctx, http.MethodPost, path, request, nil)
}

// RemoveNode queues the removal of an empty node. A repeat is harmless while it is queued.
func (c *Client) RemoveNode(ctx context.Context, cluster, node string) error {
	path := clusterRoute("{}/storage-nodes/{}/", cluster, node).withQuery("force_remove", "false")
	return c.call(ctx, http.MethodDelete, path, nil, nil)
}

type hostRequest struct {
	ownerFields
	Namespace      string   `json:"namespace"`
	Address        string   `json:"node_address"`
	ManagementNIC  string   `json:"interface_name"`
	DataNICs       []string `json:"data_nics,omitempty"`
	SPDKImage      string   `json:"spdk_image,omitempty"`
	SPDKProxyImage string   `json:"spdk_proxy_image,omitempty"`
	SPDKMemory     string   `json:"spdk_sys_mem,omitempty"`
	Partitions     int      `json:"partitions"`
	JournalPercent *int32   `json:"jm_percent,omitempty"`
	JournalCopies  *int32   `json:"ha_jm_count,omitempty"`
	Format4K       bool     `json:"format_4k"`
	Domain         *int32   `json:"failure_domain,omitempty"`
	Expand         bool     `json:"expand"`
}

type restartRequest struct {
	Force          bool     `json:"force"`
	ReattachVolume bool     `json:"reattach_volume"`
	Address        string   `json:"node_address,omitempty"`
	NewDevices     []string `json:"new_ssd_pcie,omitempty"`
}

type nodeReply struct {
	ID            string        `json:"id"`
	Host          string        `json:"mgmt_ip"`
	Hostname      string        `json:"hostname"`
	Status        string        `json:"status"`
	Healthy       bool          `json:"health_check"`
	Uptime        isoDuration   `json:"uptime"`
	SecondaryID   string        `json:"secondary_node_id"`
	Domain        *int          `json:"failure_domain"`
	MaxSubsystems int           `json:"lvols_max"`
	SPDKCores     int           `json:"cpu_spdk_count"`
	SPDKMemory    int64         `json:"spdk_mem"`
	RPCPort       int           `json:"rpc_port"`
	LvolPort      int           `json:"lvol_subsys_port"`
	NVMfPort      int           `json:"nvmf_port"`
	DeviceCount   int           `json:"device_count"`
	OnlineDevices int           `json:"online_device_count"`
	Capacity      capacityReply `json:"capacity"`
}

func (r nodeReply) plain() storage.Node {
	node := storage.Node{
		ID: r.ID, Host: r.Host, Hostname: r.Hostname, Status: storage.NodeStatus(r.Status),
		Healthy: r.Healthy, Uptime: r.Uptime.Duration, SecondaryID: r.SecondaryID, Domain: storage.NoDomain,
		MaxSubsystems: r.MaxSubsystems, SPDKCores: r.SPDKCores, SPDKMemory: r.SPDKMemory,
		RPCPort: r.RPCPort, LvolPort: r.LvolPort, NVMfPort: r.NVMfPort,
		DeviceCount: r.DeviceCount, OnlineDevices: r.OnlineDevices, Capacity: storage.Capacity(r.Capacity),
	}
	if r.Domain != nil {
		node.Domain = *r.Domain
	}
	return node
}

type nicReply struct {
	IP     string `json:"Address"`
	Fabric string `json:"Net type"`
}

func (r nicReply) plain() storage.Interface { return storage.Interface(r) }
