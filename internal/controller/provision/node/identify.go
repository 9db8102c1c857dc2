package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/bytesize"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// decide works out every member's status, and which workers to add. It does no I/O.
func (s *nodesScope) decide() {
	if s.state == nil {
		for _, m := range s.members {
			m.notReady = s.readErr
			if m.set == nil {
				m.notReady = status.Stalled(
					v1alpha1.ReasonInvalidSet,
					"spec.storageNodeSetRef: there is no StorageNodeSet %q in this namespace; create it",
					m.Spec.StorageNodeSetRef,
				)
			}
		}
		return
	}
	taken, volumes := sets.New[string](), map[string]int{}
	for _, m := range s.members {
		taken.Insert(m.Status.UUID)
	}
	for _, volume := range s.state.Volumes {
		volumes[volume.NodeID]++
	}
	hosts := s.hosts()
	for _, h := range hosts {
		for _, m := range h.members {
			node, found := s.identify(h, m, taken)
			m.Status.Zone = cmp.Or(topology.ZoneOf(h.set, h.worker), m.Status.Zone)
			switch {
			case found:
				mirror(m.StorageNode, node, volumes[node.ID])
				m.Status.Engine = cmp.Or(s.engines.Of(m.StorageNode), m.Status.Engine)
				m.notReady = s.checkReady(m, node)
			case m.Status.UUID != "":
				m.notReady = status.Stalled(
					v1alpha1.ReasonMissing,
					"the backend has no node %s; if its cluster was replaced, delete this StorageNode",
					m.Status.UUID,
				)
			default:
				m.Status.Status = ""
			}
			status.MarkIneffective(m.StorageNode, s.ineffective(h, m, node))
		}
	}
	s.plan(hosts)
	s.toRecord = s.unrecorded(hosts)
}

// identify finds a member's node, and stores its UUID once the backend has finished creating it.
func (s *nodesScope) identify(h *host, m *member, taken sets.Set[string]) (storage.Node, bool) {
	node, found := s.state.Node(m.Status.UUID)
	if m.Status.UUID == "" {
		node, found = match(h.unmatched(m), s.state.Nodes, taken)
	}
	_, again := m.Annotations[v1alpha1.AnnotationEnrollAgain]
	if again && found && node.Status == storage.NodeRemoved && m.Status.ActiveOpsRef == "" {
		s.startOver(m, h.ip)
		found = false
	}
	m.reenrolled = again && len(m.Status.FormerUUIDs) > 0 && node.Status != storage.NodeRemoved
	// A failed attempt takes its half-made nodes away again.
	if found && node.Status != storage.NodeInCreation {
		m.Status.UUID = node.ID
		taken.Insert(node.ID)
	}
	return node, found
}

// startOver clears the status of a retired member, so that a new node is made in its slot.
func (s *nodesScope) startOver(m *member, ip string) {
	former := sets.New(m.Status.FormerUUIDs...)
	for _, node := range s.state.Nodes {
		onWorker := node.Host == ip || node.ID == m.Status.UUID
		if onWorker && node.Status == storage.NodeRemoved {
			former.Insert(node.ID)
		}
	}
	m.Status = v1alpha1.StorageNodeStatus{
		StandardStatus: m.Status.StandardStatus, FulfilledRequests: m.Status.FulfilledRequests, FormerUUIDs: sets.List(former),
	}
}

// checkReady marks the member Ready if its node is, or says why it is not.
func (s *nodesScope) checkReady(m *member, node storage.Node) error {
	// Only a node that was just added is awaited here. Operations await the nodes that they restart.
	awaitNewcomer := func() {
		if add := m.Status.Add; add != nil && s.now.Sub(add.RequestedAt.Time) < s.timing.Stall {
			s.await(add.RequestedAt.Time)
		}
	}
	// A relocation, a removal or a change of devices writes its node's devices off by itself.
	if (len(node.RemovedDevices()) > 0 || node.MustRelocate()) && m.Status.ActiveOpsRef == "" {
		stale := ledger.Stale(ledger.Charges(s.cluster.Status.Budget, s.state, s.timing.Sync()), m.Status.DeviceLostAt, s.timing.Sync())
		return status.Stalled(v1alpha1.ReasonDeviceLost, "%s", safety.DeviceRemedy(s.state, node, m.Name, stale))
	}
	switch {
	case node.RevivedAs != "":
		return status.Stalled(v1alpha1.ReasonRevived, "%s", safety.Revived(node))
	case node.Status == storage.NodeRemoved:
		status.MarkReady(m.StorageNode, v1alpha1.ReasonRetired,
			"the node was removed; to make a new one in its place, set annotation "+v1alpha1.AnnotationEnrollAgain)
		return nil
	case node.Status == storage.NodeInCreation:
		s.await(m.CreationTimestamp.Time)
		awaitNewcomer()
		return status.Waiting(v1alpha1.ReasonAdding, "the backend is creating the node")
	case node.Status != storage.NodeOnline:
		return status.Waiting(v1alpha1.ReasonNotOnline, "the node is %s", node.Status)
	case activated(s.state) && s.state.IsNewcomer(node):
		awaitNewcomer()
		return s.awaitIntegration(m, node)
	case safety.PhantomRemedy(node) != "":
		return status.Stalled(v1alpha1.ReasonDeviceLost, "%s", safety.PhantomRemedy(node))
	case node.FailedDeviceCount() > 0:
		return status.Waiting(v1alpha1.ReasonDeviceLost, "the node is online, but a device is out of service, or its data is being rebuilt")
	case !node.Healthy:
		awaitNewcomer()
		return status.Waiting(v1alpha1.ReasonNotOnline, "the node is online, but has not passed its health check")
	}
	if err := topology.ValidateOverrides(m.Spec.Overrides); err != nil {
		return err
	}
	status.MarkReady(m.StorageNode, v1alpha1.ReasonOnline, "the node is online")
	return nil
}

// activated reports whether the first activation is over. Only then can a removal make the cluster's record unreadable.
func activated(state *storage.State) bool {
	unready := state.Cluster.Status == storage.ClusterUnready || state.Cluster.Status == storage.ClusterInActivation
	return state.ClusterUnreadable || !unready
}

// mirror copies the backend's record of the node into the status.
func mirror(obj *v1alpha1.StorageNode, node storage.Node, volumes int) {
	st := &obj.Status
	st.Status, st.Health, st.Hostname, st.Uptime = string(node.Status), new(node.Healthy), node.Hostname, ""
	st.FailureDomain = nil
	if node.Domain != storage.NoDomain {
		st.FailureDomain = count(node.Domain)
	}
	st.RetiredDevices = topology.RetiredDevices(st.RetiredDevices, node, time.Now())
	if failed := node.FailedDeviceCount(); failed == 0 {
		st.DeviceLostAt = nil
	} else if topology.DeviceLostAt(obj, node) == nil {
		st.DeviceLostAt = new(operation.Now())
	}
	st.Resources = &v1alpha1.NodeResources{
		CPU: count(node.SPDKCores), Memory: bytesize.Format(node.SPDKMemory), Volumes: count(volumes),
		Devices: fmt.Sprintf("%d/%d", node.DeviceCount, node.OnlineDevices), FailedDevices: *count(node.FailedDeviceCount()),
	}
	st.Ports = &v1alpha1.NodePorts{
		Management: node.Host,
		NVMeOF:     count(node.NVMfPort),
		Lvol:       count(node.LvolPort),
		RPC:        count(node.RPCPort),
	}
	if add := st.Add; add != nil && st.UUID != "" {
		add.Trouble, add.Failed = "", false
	}
}

func count(n int) *int32 { return new(int32(n)) } //nolint:gosec // Counts and ports are small.

// hosts groups the members by worker. Of two in one slot, the second is set aside.
func (s *nodesScope) hosts() []*host {
	var hosts []*host
	for _, m := range s.members {
		if m.DeletionTimestamp != nil {
			continue
		}
		if len(hosts) == 0 || hosts[len(hosts)-1].name != m.Spec.WorkerNode {
			hosts = append(hosts, newHost(m, s.workers[m.Spec.WorkerNode]))
		}
		h := hosts[len(hosts)-1]
		rival := slices.IndexFunc(h.members, func(other *member) bool {
			return other.set != m.set || topology.Index(other.StorageNode) == topology.Index(m.StorageNode)
		})
		switch index := int(topology.Index(m.StorageNode)); {
		case m.Status.UUID != "":
			h.members = append(h.members, m)
		case rival >= 0:
			m.notReady = status.Stalled(
				v1alpha1.ReasonConflict,
				"StorageNode %s already holds this place on worker %s; delete one of the two, or keep the worker in one set",
				h.members[rival].Name,
				h.name,
			)
		case index < 0 || index >= h.slots:
			m.notReady = status.Stalled(
				v1alpha1.ReasonInvalidSpec,
				"spec.socketIndex: is %d, but set %s has only slots 0 to %d on a worker",
				index,
				m.set.Name,
				h.slots-1,
			)
		default:
			h.members = append(h.members, m)
		}
	}
	return hosts
}
