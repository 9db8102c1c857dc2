package backend

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type nodeStatus string

const (
	nodeInCreation  nodeStatus = "in_creation"
	nodeOnline      nodeStatus = "online"
	nodeSuspended   nodeStatus = "suspended"
	nodeInShutdown  nodeStatus = "in_shutdown"
	nodeOffline     nodeStatus = "offline"
	nodeInRestart   nodeStatus = "in_restart"
	nodeUnreachable nodeStatus = "unreachable"
	nodeRemoved     nodeStatus = "removed"
)

type node struct {
	id, nicID string
	cluster   *cluster
	added     addParams
	number    int // across the control plane; the node's ports follow from it
	domain    int

	address, worker, ip string
	hostname, hostNQN   string
	engine              engine
	pod                 SPDKPod // the last one started, until it is deleted

	// What the control plane believes.
	status           nodeStatus
	health           *bool
	onlineSince      time.Time
	stoppedOnPurpose bool
	recorded         bool // as one of the nodes that the cluster may be activated with
	agentMisses      int
	reported         NodeReport
	restartTask      *task
	removalTask      *task

	// What is true.
	podRuns bool
	serving bool
	// source is the id of the other cluster whose bucket its SPDK uses, or "".
	source  string
	absence *absence // set when it has missed writes, until a rebalance has finished

	hasStore   bool
	standbys   []*node // the store's secondary, then its tertiary
	subsystems []*subsystem
	devices    []*drive
	// plugged are the slots of the blank disks that the next start will find.
	plugged []int
	// journalParts is how many partitions the journal was made on.
	journalParts int
	journalLost  bool

	totalBytes, usedBytes, provisionedBytes int64
}

func (n *node) path() string   { return n.cluster.path() + "storage-nodes/" + n.id + "/" }
func (n *node) rpcPort() int   { return n.cluster.RPCBasePort + n.number }
func (n *node) nvmfPort() int  { return 4400 + n.number }
func (n *node) storePort() int { return n.cluster.NVMfBasePort + 2*n.number }

func (n *node) is(statuses ...nodeStatus) bool { return slices.Contains(statuses, n.status) }

func (n *node) away() bool { return !n.is(nodeOnline, nodeInCreation, nodeRemoved) }

// replicas returns the nodes that offer paths to n's store, n first.
func (n *node) replicas() []*node { return append([]*node{n}, n.standbys...) }

// busyPeer returns another node that is starting or stopping, or nil.
func (n *node) busyPeer() *node {
	return find(n.cluster.nodes, func(peer *node) bool { return peer != n && peer.is(nodeInRestart, nodeInShutdown) })
}

// setStatus restarts the uptime whenever the node turns online, so a resume resets it too.
func (b *Backend) setStatus(n *node, status nodeStatus) {
	if n.status == status {
		return
	}
	n.status, b.touched = status, true
	if status == nodeOnline {
		n.onlineSince = time.Now()
	}
}

// kill ends the node's process. The control plane finds out later, if at all.
func (b *Backend) kill(n *node) {
	if n.serving && n.hasStore {
		n.cluster.disturbances++
		n.noteAbsence()
	}
	n.podRuns, n.serving, n.source, b.touched = false, false, "", true
}

func (b *Backend) listNodes(c *call) *response { return listOf(c.cluster.nodes, (*node).view) }
func (b *Backend) getNode(c *call) *response   { return success(c.node.view()) }
func (b *Backend) listNICs(c *call) *response  { return listOf([]*node{c.node}, (*node).nicView) }

func (b *Backend) suspendNode(c *call) *response {
	return b.switchStatus(c.node, nodeOnline, nodeSuspended, "node.suspend")
}

func (b *Backend) resumeNode(c *call) *response {
	return b.switchStatus(c.node, nodeSuspended, nodeOnline, "node.resume")
}

func (b *Backend) switchStatus(n *node, from, to nodeStatus, effect string) *response {
	if !n.is(from) {
		return bare500()
	}
	b.setStatus(n, to)
	b.effect(effect)
	return empty(http.StatusNoContent)
}

type nicView struct {
	ID      string `json:"ID"`
	Name    string `json:"Device name"`
	Address string `json:"Address"`
	Type    string `json:"Net type"`
	Status  string `json:"Status"`
}

func (n *node) nicView() nicView {
	name := n.added.Interface
	if len(n.added.DataNICs) > 0 {
		name = n.added.DataNICs[0]
	}
	netType := "TCP"
	if n.cluster.offers("rdma") {
		netType = "RDMA"
	}
	return nicView{ID: n.nicID, Name: name, Address: n.ip, Type: netType, Status: "UP"}
}

type nodeView struct {
	ID            string     `json:"id"`
	ClusterID     string     `json:"cluster_id"`
	SecondaryID   *string    `json:"secondary_node_id"`
	Status        nodeStatus `json:"status"`
	Uptime        *string    `json:"uptime"`
	Hostname      string     `json:"hostname"`
	HostNQN       string     `json:"host_nqn"`
	CPUs          int        `json:"cpu_total_count"`
	SPDKCPUs      natural    `json:"cpu_spdk_count"`
	PollerCPUs    int        `json:"cpu_poller_count"`
	Memory        int64      `json:"memory"`
	HugePages     int64      `json:"hugepage_memory"`
	SPDKMemory    int64      `json:"spdk_mem"`
	Volumes       int        `json:"lvols"` // always 0, as in the real reply
	MaxSubsystems natural    `json:"lvols_max"`
	MaxSnapshots  int        `json:"snapshots_max"`
	RPCPort       int        `json:"rpc_port"`
	StorePort     int        `json:"lvol_subsys_port"`
	HubPort       int        `json:"hublvol_port"`
	NVMfPort      int        `json:"nvmf_port"`
	MgmtIP        string     `json:"mgmt_ip"`
	Health        *bool      `json:"health_check"`
	Devices       int        `json:"device_count"`
	OnlineDevices int        `json:"online_device_count"`
	Domain        int        `json:"failure_domain"`
	Capacity      capacity   `json:"capacity"`
}

func (n *node) view() nodeView {
	view := nodeView{
		ID: n.id, ClusterID: n.cluster.id, Status: n.status, Hostname: n.hostname, HostNQN: n.hostNQN,
		CPUs: 16, SPDKCPUs: cmp.Or(n.cluster.SPDKCPUs, 7), Memory: 64 << 30, HugePages: 16 << 30, SPDKMemory: 8 << 30,
		MaxSubsystems: n.cluster.MaxSubsystems, MaxSnapshots: valueOf(n.added.MaxSnapshots),
		RPCPort: n.rpcPort(), StorePort: 9090, NVMfPort: n.nvmfPort(), MgmtIP: n.ip, Health: n.health,
		Devices: len(n.devices), OnlineDevices: n.countDevices(deviceOnline), Domain: n.domain, Capacity: sample(n),
	}
	if n.hasStore || n.is(nodeRemoved) {
		view.StorePort, view.HubPort = n.storePort(), n.storePort()+1
	}
	if len(n.standbys) > 0 {
		view.SecondaryID = new(n.standbys[0].id)
	}
	if n.is(nodeOnline) {
		view.Uptime = new(isoDuration(time.Since(n.onlineSince)))
	}
	return view
}

// isoDuration leaves out the parts that are zero, as in P1DT2H5.01S.
func isoDuration(d time.Duration) string {
	const day = 24 * time.Hour
	part := func(count time.Duration, unit string) string {
		if count == 0 {
			return ""
		}
		return fmt.Sprintf("%d%s", count, unit)
	}
	d = d.Truncate(time.Microsecond)
	text := "P" + part(d/day, "D") + "T" + part(d%day/time.Hour, "H") + part(d%time.Hour/time.Minute, "M")
	if d%time.Minute != 0 || d == 0 {
		text += strconv.FormatFloat(float64((d%time.Minute).Microseconds())/1e6, 'f', -1, 64) + "S"
	}
	return strings.TrimSuffix(text, "T")
}
