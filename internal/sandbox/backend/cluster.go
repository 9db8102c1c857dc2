package backend

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

type clusterStatus string

const (
	clusterUnready      clusterStatus = "unready"
	clusterInActivation clusterStatus = "in_activation"
	clusterActive       clusterStatus = "active"
	clusterDegraded     clusterStatus = "degraded"
	clusterReadOnly     clusterStatus = "read_only"
	clusterSuspended    clusterStatus = "suspended"
	clusterInExpansion  clusterStatus = "in_expansion"
	clusterInShrink     clusterStatus = "in_shrink"

	maxSubsystemsPerNode = 75
	secretLength         = 20
)

// schemes lists the allowed pairs of data and parity chunks.
var schemes = [][2]int{{1, 0}, {1, 1}, {2, 1}, {4, 1}, {1, 2}, {2, 2}, {4, 2}}

type clusterParams struct {
	Resource
	ClusterName    string        `json:"name"`
	MaxSubsystems  natural       `json:"max_subsys" required:"true"`
	SPDKCPUs       natural       `json:"spdk_vcpu_count" required:"true"`
	HugePages      byteSize      `json:"hugepages_mem"`
	BlockSize      int           `json:"blk_size"`
	Data           int           `json:"distr_ndcs"`
	Parity         int           `json:"distr_npcs"`
	HAType         string        `json:"ha_type"`
	UsedWarning    natural       `json:"cap_warn"`
	UsedCritical   natural       `json:"cap_crit"`
	ProvWarning    natural       `json:"prov_cap_warn"`
	ProvCritical   natural       `json:"prov_cap_crit"`
	NodeAffinity   bool          `json:"enable_node_affinity"`
	AntiAffinity   bool          `json:"strict_node_anti_affinity"`
	FailureDomains bool          `json:"enable_failure_domain"`
	NVMfBasePort   int           `json:"nvmf_base_port"`
	RPCBasePort    int           `json:"rpc_base_port"`
	Fabric         string        `json:"fabric"`
	Backup         *backupConfig `json:"backup_config"`
	Vault          *struct{}     `json:"hashicorp_vault_settings"`
}

type cluster struct {
	clusterParams
	// newID makes the UUIDs of its tasks and devices.
	newID      func() string
	id, secret string
	status     clusterStatus
	activated  bool
	// rebalancingFlag is is_re_balancing, which trails the truth by up to a monitor cycle.
	rebalancingFlag bool
	// cycling says that all nodes are being stopped or started, and the monitor must stand back.
	cycling bool
	// drained says that the monitor has stopped every node of the suspended cluster, which it does once.
	drained bool
	// disturbances counts the events that make a running rebalance start over.
	disturbances int
	outage       outage
	reported     ClusterReport
	// lostVolumes holds the ids of the volumes whose data is gone for good.
	lostVolumes map[string]bool

	nodes      []*node
	pools      []*pool
	snapshots  []*snapshot
	tasks      []*task
	migrations []*migration // the active ones
	rebalance  *task
	expansion  *task

	backups  []*backup // oldest first
	policies []*policy
	// buckets are those that have been opened, by the id of their cluster.
	buckets map[string]*s3.Bucket
	// source is the id of the other cluster whose bucket it has been switched to, or "".
	source string
}

func (c *cluster) path() string { return clustersPath + c.id + "/" }
func (c *cluster) nqn() string  { return "nqn.2023-02.io.simplyblock:" + c.id }
func (c *cluster) ha() bool     { return c.HAType == "ha" }

func (c *cluster) is(statuses ...clusterStatus) bool { return slices.Contains(statuses, c.status) }

func (c *cluster) writable() bool { return c.is(clusterActive, clusterDegraded, clusterInShrink) }

func (c *cluster) stopped() bool { return c.is(clusterSuspended, clusterUnready, clusterInActivation) }

func (c *cluster) node(id string) *node {
	return find(c.nodes, func(n *node) bool { return n.id == id })
}

// members returns the nodes that have not been removed.
func (c *cluster) members() []*node {
	return filter(c.nodes, func(n *node) bool { return !n.is(nodeRemoved) })
}

func (c *cluster) nodesThatAre(statuses ...nodeStatus) []*node {
	return filter(c.nodes, func(n *node) bool { return n.is(statuses...) })
}

func (c *cluster) allOnline() bool {
	return len(c.nodesThatAre(nodeOnline, nodeRemoved)) == len(c.nodes)
}

func (b *Backend) clusterNamed(name string) *cluster {
	return find(b.clusters, func(c *cluster) bool { return name != "" && c.ClusterName == name })
}

func (b *Backend) createCluster(c *call) *response {
	params := clusterParams{BlockSize: 512, Data: 1, Parity: 1, HAType: "ha", NVMfBasePort: 4420, RPCBasePort: 8080}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	if refusal := b.checkCluster(c, params); refusal != nil {
		return refusal
	}
	params.MaxSubsystems = cmp.Or(params.MaxSubsystems, maxSubsystemsPerNode)
	params.UsedWarning, params.UsedCritical = cmp.Or(params.UsedWarning, 80), cmp.Or(params.UsedCritical, 90)
	params.ProvWarning, params.ProvCritical = cmp.Or(params.ProvWarning, 180), cmp.Or(params.ProvCritical, 190)
	made := &cluster{clusterParams: params, id: b.newID(), newID: b.newID, secret: rand.Text()[:secretLength], status: clusterUnready}
	made.reported.Status, made.lostVolumes = string(made.status), map[string]bool{}
	b.clusters = append(b.clusters, made)
	b.effect("cluster.create")
	return c.created(made.path(), formatFull, made.view())
}

func (b *Backend) checkCluster(c *call, params clusterParams) *response {
	switch {
	case !slices.Contains(schemes, [2]int{params.Data, params.Parity}):
		return c.invalidValue("Invalid erasure coding scheme selected")
	case params.HAType != "ha" && params.HAType != "single":
		return c.invalidValue("Input should be 'single' or 'ha'", "ha_type")
	case params.BlockSize != 512 && params.BlockSize != 4096:
		return c.invalidValue("Input should be 512 or 4096", "blk_size")
	case params.UsedWarning > 100:
		return c.invalidValue("Input should be less than or equal to 100", "cap_warn")
	case params.UsedCritical > 100:
		return c.invalidValue("Input should be less than or equal to 100", "cap_crit")
	case params.MaxSubsystems > maxSubsystemsPerNode:
		return conflict("max_subsys must be between 1 and %d (0 = product default)", maxSubsystemsPerNode)
	case b.clusterNamed(params.ClusterName) != nil:
		return conflict("A cluster with the name '%s' already exists", params.ClusterName)
	case params.Parity == 2 && params.HAType != "ha":
		return conflict("Two parity chunks require ha_type 'ha'")
	case params.Vault != nil:
		return conflict("An external key store requires mutual TLS")
	}
	return nil
}

// listClusters fails for all when one is shrinking: the real reply's schema lacks that status.
func (b *Backend) listClusters(*call) *response {
	if slices.ContainsFunc(b.clusters, func(c *cluster) bool { return c.is(clusterInShrink) }) {
		return bare500()
	}
	return listOf(b.clusters, (*cluster).view)
}

func (b *Backend) getCluster(c *call) *response {
	if c.cluster.is(clusterInShrink) {
		return bare500()
	}
	return success(c.cluster.view())
}

func (b *Backend) renameCluster(c *call) *response {
	var params struct {
		Name *string `json:"name"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	if params.Name != nil && *params.Name != c.cluster.ClusterName {
		if b.clusterNamed(*params.Name) != nil {
			return bare500()
		}
		c.cluster.ClusterName = *params.Name
		b.effect("cluster.rename")
	}
	return empty(http.StatusNoContent)
}

func (b *Backend) deleteCluster(c *call) *response {
	switch {
	case len(c.cluster.nodes) > 0:
		return conflict("Can only remove Empty cluster, Storage nodes found")
	case len(c.cluster.pools) > 0:
		return conflict("Can only remove Empty cluster, Pools found")
	}
	b.clusters = without(b.clusters, c.cluster)
	b.effect("cluster.delete")
	return empty(http.StatusNoContent)
}

type clusterView struct {
	ID             string        `json:"id"`
	Name           string        `json:"name"`
	NQN            string        `json:"nqn"`
	Status         clusterStatus `json:"status"`
	Rebalancing    bool          `json:"is_re_balancing"`
	BlockSize      int           `json:"block_size"`
	Data           int           `json:"distr_ndcs"`
	Parity         int           `json:"distr_npcs"`
	HA             bool          `json:"ha"`
	UsedCritical   natural       `json:"utilization_critical"`
	UsedWarning    natural       `json:"utilization_warning"`
	ProvCritical   natural       `json:"provisioned_capacity_critical"`
	ProvWarning    natural       `json:"provisioned_capacity_warning"`
	NodeAffinity   bool          `json:"node_affinity"`
	AntiAffinity   bool          `json:"anti_affinity"`
	FailureDomains bool          `json:"enable_failure_domain"`
	Secret         string        `json:"secret"`
	TLS            bool          `json:"tls_enabled"`
	FaultTolerance int           `json:"max_fault_tolerance"`
	Backup         bool          `json:"backup_enabled"`
	Capacity       capacity      `json:"capacity"`
}

func (c *cluster) view() clusterView {
	return clusterView{
		ID: c.id, Name: c.ClusterName, NQN: c.nqn(), Status: c.status, Rebalancing: c.rebalancingFlag,
		BlockSize: c.BlockSize, Data: c.Data, Parity: c.Parity, HA: c.ha(),
		UsedCritical: c.UsedCritical, UsedWarning: c.UsedWarning, ProvCritical: c.ProvCritical, ProvWarning: c.ProvWarning,
		NodeAffinity: c.NodeAffinity, AntiAffinity: c.AntiAffinity, FailureDomains: c.FailureDomains,
		Secret: c.secret, FaultTolerance: c.Parity, Backup: c.Backup != nil, Capacity: sample(c.members()...),
	}
}

type capacity struct {
	Date        int64 `json:"date"`
	Total       int64 `json:"size_total"`
	Provisioned int64 `json:"size_prov"`
	Used        int64 `json:"size_used"`
	Free        int64 `json:"size_free"`
	Percent     int64 `json:"size_util"`
}

// sample sums the nodes' capacity. With no nodes there is no sample, which a date of 0 says.
func sample(nodes ...*node) capacity {
	const interval = 15 * time.Second
	var sum capacity
	for _, n := range nodes {
		sum.Total += n.totalBytes
		sum.Used += n.usedBytes
		sum.Provisioned += n.provisionedBytes
	}
	if sum.Total > 0 {
		sum.Date = time.Now().Truncate(interval).Unix()
		sum.Free, sum.Percent = sum.Total-sum.Used, sum.Used*100/sum.Total
	}
	return sum
}
