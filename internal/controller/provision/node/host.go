package node

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// host is a worker with its members. One request adds all of them, with the settings of the first.
type host struct {
	name, ip string
	worker   *corev1.Node
	set      *v1alpha1.StorageNodeSet
	own      *v1alpha1.NodeOverrides
	settings v1alpha1.NodeOverrides
	slots    int
	members  []*member
	// joinsDomain is the failure domain that the worker would be added with.
	joinsDomain *int32
}

func newHost(first *member, worker *corev1.Node) *host {
	name := first.Spec.WorkerNode
	return &host{
		name: name, ip: topology.WorkerIP(worker), worker: worker, set: first.set, own: first.Spec.Overrides,
		settings: topology.Settings(first.set, name, first.Spec.Overrides), slots: len(topology.Slots(first.set, name)),
	}
}

func (h *host) unmatched(m *member) unmatched {
	slot := unmatched{ip: h.ip, index: int(topology.Index(m.StorageNode)), slots: h.slots, former: m.Status.FormerUUIDs}
	for _, sibling := range h.members {
		if sibling.Status.UUID != "" {
			slot.siblings = append(slot.siblings, int(topology.Index(sibling.StorageNode)))
		}
	}
	return slot
}

// pending returns the members that have no node yet, or only a half-made one.
func (h *host) pending() []*member {
	var pending []*member
	for _, m := range h.members {
		if m.Status.UUID == "" {
			pending = append(pending, m)
		}
	}
	return pending
}

// lastAdd returns a copy of the latest request for the pending members, if there has been one.
func (h *host) lastAdd() *v1alpha1.AddRequest {
	var last *v1alpha1.AddRequest
	for _, m := range h.pending() {
		add := m.Status.Add
		if add == nil {
			add = h.inheritedAdd(m)
		}
		if add == nil {
			continue
		}
		if last == nil || add.RequestedAt.After(last.RequestedAt.Time) {
			last = add
		}
	}
	return last.DeepCopy()
}

func (h *host) setAdd(add *v1alpha1.AddRequest) {
	for _, m := range h.pending() {
		m.Status.Add = add.DeepCopy()
	}
}

func (h *host) setNotReady(notReady error) {
	for _, m := range h.pending() {
		m.notReady = notReady
	}
}

// request is the call that adds the worker.
func (h *host) request(state *storage.State) simplyblock.NewHost {
	spec, journal := h.set.Spec, ptr.Deref(h.settings.JournalManager, v1alpha1.JournalManager{})
	request := simplyblock.NewHost{
		Owner:   simplyblock.Owner{Namespace: h.set.Namespace, Name: h.set.Name},
		Address: manifest.NodeAPIAddress(h.set.Namespace, h.name), ManagementNIC: spec.MgmtIfname, DataNICs: spec.DataIfname,
		SPDKImage: h.settings.SPDKImage, SPDKProxyImage: h.settings.SPDKProxyImage, SPDKMemory: h.settings.SPDKSystemMemory,
		JournalDevice: ptr.Deref(spec.EnableJournalDevice, false), JournalPercent: journal.PercentPerDevice, JournalCopies: journal.Count,
		Format4K: ptr.Deref(spec.ForceFormat4K, false),
		// The backend refuses an expansion of a cluster that is not active yet.
		Expand: activated(state),
	}
	if state.Cluster.FailureDomains {
		request.Domain = h.joinsDomain
	}
	return request
}

// These settings can be changed later, by an upgrade.
const (
	fieldSPDKImage  = "spdkImage"
	fieldProxyImage = "spdkProxyImage"
)

// record lists the settings that the worker is added with.
func (h *host) record() topology.Record {
	var r topology.Record
	settings, spec, journal := h.settings, h.set.Spec, ptr.Deref(h.settings.JournalManager, v1alpha1.JournalManager{})
	topology.Put(&r, "mgmtIfname", spec.MgmtIfname)
	topology.Put(&r, "dataIfname", strings.Join(spec.DataIfname, ","))
	topology.Put(&r, "enableJournalDevice", ptr.Deref(spec.EnableJournalDevice, false))
	topology.Put(&r, "forceFormat4K", ptr.Deref(spec.ForceFormat4K, false))
	topology.Put(&r, "socketsToUse", strings.Join(spec.SocketsToUse, ","))
	topology.Put(&r, fieldSPDKImage, settings.SPDKImage)
	topology.Put(&r, fieldProxyImage, settings.SPDKProxyImage)
	topology.Put(&r, "spdkSystemMemory", settings.SPDKSystemMemory)
	topology.Put(&r, "journalManager.count", ptr.Deref(journal.Count, 0))
	topology.Put(&r, "journalManager.percentPerDevice", ptr.Deref(journal.PercentPerDevice, 0))
	topology.Put(&r, "pcieAllowList", strings.Join(settings.PCIeAllowList, ","))
	topology.Put(&r, "pcieDenyList", strings.Join(settings.PCIeDenyList, ","))
	topology.Put(&r, "pcieModel", settings.PCIeModel)
	topology.Put(&r, "driveSizeRange", settings.DriveSizeRange)
	topology.Put(&r, "deviceNames", strings.Join(settings.DeviceNames, ","))
	return r
}

// ineffective names the settings of a member that have no effect.
func (s *nodesScope) ineffective(h *host, m *member, node storage.Node) []string {
	notes := shadowedFilters(h.settings.NodeSettings)
	if add := m.Status.Add; add != nil && m.Status.UUID != "" && !topology.Retired(m.StorageNode) {
		for _, field := range topology.Changed(add.Settings, h.record()) {
			if field != fieldSPDKImage && field != fieldProxyImage {
				notes.Addf(field, "was changed, but counts only when a worker is added")
			}
		}
	}
	if topology.Outdated(h.set, m.StorageNode) {
		notes.Addf("spdkImage or spdkProxyImage", "is not what the node runs; roll it out with `kubectl ballast cluster upgrade`")
	}
	if h.set.Spec.FailureDomainLabel != "" && s.state.Cluster.ID != "" && !s.state.Cluster.FailureDomains {
		notes.Addf("failureDomainLabel", "the cluster was created without enableFailureDomains")
	}
	switch domain := h.settings.FailureDomain; {
	case domain == nil || s.state.Cluster.ID == "":
	case !s.state.Cluster.FailureDomains:
		notes.Addf("failureDomain", "the cluster was created without enableFailureDomains")
	case m.Status.UUID != "" && node.ID != "" && int(*domain) != node.Domain:
		notes.Addf("failureDomain", "stays %d, since it counts only when a worker is added", node.Domain)
	}
	if own := m.Spec.Overrides; own != nil {
		alone := &v1alpha1.StorageNodeSet{
			Spec: v1alpha1.StorageNodeSetSpec{NodeSettings: h.set.Spec.NodeSettings, NodeFailureDomains: h.set.Spec.NodeFailureDomains},
		}
		if !reflect.DeepEqual(topology.Settings(alone, h.name, own), h.settings) {
			notes.Addf("spec.overrides", "a worker's nodes share the settings of its nodeConfigs entry, or else of its first StorageNode")
		}
	}
	return notes
}

// shadowedFilters names the device filters that an allow list overrides. That takes no disk which
// was not named, so it is only noted. topology.ValidateDisks refuses the other combinations.
func shadowedFilters(settings v1alpha1.NodeSettings) topology.Problems {
	var notes topology.Problems
	if len(settings.PCIeAllowList) == 0 {
		return nil
	}
	for _, field := range topology.DiskSelectors(settings) {
		notes.Addf(field, "the storage-node image ignores it beside pcieAllowList")
	}
	return notes
}
