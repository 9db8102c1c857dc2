package backend

import (
	"fmt"
	"slices"
	"time"
)

const maxParallelAdds = 8

type addParams struct {
	Resource
	Address      string   `json:"node_address" required:"true"`
	Interface    string   `json:"interface_name" required:"true"`
	PodNamespace string   `json:"namespace"`
	DataNICs     []string `json:"data_nics"`
	MaxSnapshots *int     `json:"max_snapshots"`
	Image        *string  `json:"spdk_image"`
	ProxyImage   *string  `json:"spdk_proxy_image"`
	SystemMemory *string  `json:"spdk_sys_mem"`
	Debug        bool     `json:"spdk_debug"`
	JournalShare natural  `json:"jm_percent"`
	Journals     *int     `json:"ha_jm_count"`
	Partitions   int      `json:"partitions"`
	Format4K     bool     `json:"format_4k"`
	Domain       *int     `json:"failure_domain"`
	Expand       bool     `json:"expand"`
}

func (p addParams) domain() int {
	if p.Domain == nil || *p.Domain < 0 {
		return noDomain
	}
	return *p.Domain
}

// addNode checks nothing against the cluster: that is left to the task, which gives no reasons.
func (b *Backend) addNode(c *call) *response {
	params := addParams{PodNamespace: "default", DataNICs: []string{}, MaxSnapshots: new(500), JournalShare: 3, Partitions: 1}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	if params.JournalShare > 100 {
		return c.invalidValue("Input should be less than or equal to 100", "jm_percent")
	}
	if slices.ContainsFunc(c.cluster.tasks, func(t *task) bool {
		earlier, isAdd := t.params.(addTaskParams)
		return isAdd && t.open() && earlier.Address == params.Address
	}) {
		return bare500()
	}
	t := c.cluster.newTask(taskAdd, nil)
	t.params = params.forTask(c.cluster)
	b.later(b.timing.Add, func(deadline time.Time) {
		for b.attemptAdd(t, params, deadline); t.open(); b.attemptAdd(t, params, time.Now().Add(b.timing.Add)) {
			b.sleep(max(b.timing.Retry, shortestCycle))
		}
	})
	return c.created(t.path(), formatIdentifier, t.view())
}

func (b *Backend) attemptAdd(t *task, params addParams, deadline time.Time) {
	b.await(func() bool { return b.addsRunning < maxParallelAdds })
	b.addsRunning++
	defer func() { b.addsRunning-- }()
	t.status = taskRunning
	host, answers := b.agent(params.Address)
	switch {
	case !answers || (params.Journals != nil && *params.Journals < t.cluster.fewestJournals()):
		// The real attempt throws here and is not counted, so the task may run for ever.
	case t.cluster.admits(params, host) && b.createNodes(t.cluster, params, host, deadline):
		t.finish("Node add result: Success")
	default:
		t.fail("Node add result: False")
	}
}

func (c *cluster) fewestJournals() int {
	if c.Parity == 2 || c.FailureDomains {
		return 4
	}
	return 3
}

func (c *cluster) nodesOn(host Host) []*node {
	return filter(c.members(), func(n *node) bool { return n.ip == host.IP })
}

func (c *cluster) admits(params addParams, host Host) bool {
	ssdsTaken := slices.ContainsFunc(c.nodesOn(host), func(n *node) bool { return !n.is(nodeOnline) })
	if ssdsTaken || len(c.migrations) > 0 || c.FailureDomains != (params.domain() != noDomain) {
		return false
	}
	if !params.Expand {
		return !c.activated
	}
	restarting := slices.ContainsFunc(c.nodes, func(n *node) bool { return n.restartTask.open() })
	backingUp := slices.ContainsFunc(c.tasks, func(t *task) bool { return t.transfers() && t.open() })
	after := spreadOf(append(c.members(), &node{ip: host.IP, domain: params.domain()}))
	return c.is(clusterActive) && c.allOnline() && !c.rebalance.open() && !restarting && !backingUp && after.most-after.fewest <= 1
}

// createNodes makes a node for each of the host's free slots: all of them, or none.
func (b *Backend) createNodes(c *cluster, params addParams, host Host, deadline time.Time) bool {
	var made []*node
	for range host.Slots - len(c.nodesOn(host)) {
		made = append(made, b.newNode(c, params, host))
	}
	if len(made) == 0 {
		return host.Slots > 0
	}
	for _, n := range made {
		if !b.startPod(n, engine{valueOf(n.added.Image), valueOf(n.added.ProxyImage)}) {
			break
		}
	}
	b.sleepUntil(deadline)
	if slices.ContainsFunc(made, func(n *node) bool { return !n.podRuns }) {
		for _, n := range made {
			b.stopPod(n)
			c.nodes = without(c.nodes, n)
		}
		return false
	}
	for _, n := range made {
		n.health = new(true)
		b.bringOnline(n)
	}
	b.effect("node.add")
	if params.Expand {
		b.queueExpansion(c, made)
	}
	return true
}

func (b *Backend) newNode(c *cluster, params addParams, host Host) *node {
	b.nodesMade++
	n := &node{
		id: b.newID(), nicID: b.newID(), cluster: c, added: params, number: b.nodesMade, domain: params.domain(),
		address: params.Address, worker: host.Name, ip: host.IP, status: nodeInCreation, totalBytes: drivesPerNode * driveSize,
	}
	n.hostname = fmt.Sprintf("%s_%d", shortName(host.Name), n.rpcPort())
	n.hostNQN = "nqn.2023-02.io.simplyblock:" + n.hostname
	n.plugDrives(deviceOnline)
	c.nodes = append(c.nodes, n)
	return n
}

// addTaskParams is the request as its task shows it.
type addTaskParams struct {
	Resource
	ClusterID    string   `json:"cluster_id"`
	Address      string   `json:"node_addr"`
	Interface    string   `json:"iface_name"`
	DataNICs     []string `json:"data_nics_list"`
	MaxSnapshots *int     `json:"max_snap"`
	Image        string   `json:"spdk_image"`
	Debug        bool     `json:"spdk_debug"`
	SmallBuffers int      `json:"small_bufsize"`
	LargeBuffers int      `json:"large_bufsize"`
	Partitions   int      `json:"num_partitions_per_dev"`
	JournalShare natural  `json:"jm_percent"`
	TestDevice   bool     `json:"enable_test_device"`
	PodNamespace string   `json:"namespace"`
	HAJournal    bool     `json:"enable_ha_jm"`
	DeviceByNQN  bool     `json:"id_device_by_nqn"`
	Journals     *int     `json:"ha_jm_count"`
	Format4K     bool     `json:"format_4k"`
	ProxyImage   *string  `json:"spdk_proxy_image"`
	SystemMemory *string  `json:"spdk_sys_mem"`
	Domain       *int     `json:"failure_domain"`
	Expand       bool     `json:"expansion"`
}

func (p addParams) forTask(c *cluster) addTaskParams {
	return addTaskParams{
		Resource: p.Resource, ClusterID: c.id, Address: p.Address, Interface: p.Interface, DataNICs: p.DataNICs,
		MaxSnapshots: p.MaxSnapshots, Image: valueOf(p.Image), Debug: p.Debug, Partitions: p.Partitions,
		JournalShare: p.JournalShare, PodNamespace: p.PodNamespace, HAJournal: true, Journals: p.Journals,
		Format4K: p.Format4K, ProxyImage: p.ProxyImage, SystemMemory: p.SystemMemory, Domain: p.Domain, Expand: p.Expand,
	}
}
