package node

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/policy/expansion"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// plan follows the adds under way, and picks the workers to add next.
func (s *nodesScope) plan(hosts []*host) {
	s.assignDomains(hosts)
	var busy, waiting []*host
	for _, h := range hosts {
		switch {
		case len(h.pending()) == 0:
		case s.followAdd(h):
			busy = append(busy, h)
		default:
			waiting = append(waiting, h)
		}
	}
	for _, h := range waiting {
		notReady := s.checkSettings(h)
		if notReady == nil {
			notReady = cmp.Or(s.checkLastAdd(h), s.checkWorker(h), s.checkCluster(h), s.checkTurn(h, busy))
		}
		h.setNotReady(notReady)
		if notReady == nil {
			busy, s.due = append(busy, h), append(s.due, h)
		}
	}
}

func (s *nodesScope) checkSettings(h *host) error {
	if err := topology.ValidateSet(h.set); err != nil {
		return status.Stalled(v1alpha1.ReasonInvalidSpec, "StorageNodeSet %s: %v", h.set.Name, err)
	}
	if err := cmp.Or(topology.ValidateOverrides(h.own), topology.ValidateDisks(h.name, h.settings.NodeSettings)); err != nil {
		return err
	}
	cluster, journal := s.state.Cluster, ptr.Deref(h.settings.JournalManager, v1alpha1.JournalManager{})
	retired := slices.IndexFunc(h.members, func(m *member) bool { return topology.Retired(m.StorageNode) })
	needsMoreJournals := cluster.FailureDomains || cluster.Parity > 1
	switch {
	case retired >= 0:
		return status.Stalled(
			v1alpha1.ReasonBlocked,
			"the backend adds all of a worker's slots at once, but StorageNode %s is retired; give it annotation %s too",
			h.members[retired].Name,
			v1alpha1.AnnotationEnrollAgain,
		)
	case needsMoreJournals && journal.Count != nil && *journal.Count <= topology.MinJournalCopies:
		return status.Stalled(
			v1alpha1.ReasonInvalidSpec,
			"journalManager.count: is %d, but two parities or failure domains need %d; raise it, or leave it out",
			*journal.Count,
			topology.MinJournalCopies+1,
		)
	case h.worker == nil:
		return status.Stalled(v1alpha1.ReasonWorkerNotFound, "Kubernetes has no Node %q; correct the name, or let the worker join", h.name)
	}
	if err := s.checkDomain(h); err != nil || !activated(s.state) {
		return err
	}
	if cause := expansion.Impossible(s.state, expansion.Worker{Host: h.ip, Domain: h.domain(), Nodes: h.slots}); cause != "" {
		return status.Stalled(v1alpha1.ReasonCannotExpand, "worker %s cannot join, and should be taken off the list: %s", h.name, cause)
	}
	if !ptr.Deref(h.settings.Expand, false) {
		return status.Stalled(
			v1alpha1.ReasonExpandRequired,
			"the cluster is already activated, so worker %s can only join by expansion, which moves data; "+
				"set expand: true on the set, in nodeConfigs or in overrides",
			h.name,
		)
	}
	return nil
}

func (s *nodesScope) checkWorker(h *host) error {
	revision := manifest.WorkerConfigRevision(h.set, manifest.WorkerConfig(s.cluster, h.settings.NodeSettings))
	holder := h.worker.Labels[manifest.LabelSet]
	ours := holder == h.set.Name && h.worker.Labels[manifest.LabelNodeType] == manifest.NodeType(s.cluster.Name)
	switch {
	case h.set.DeletionTimestamp != nil:
		return status.Waiting(v1alpha1.ReasonBlocked, "StorageNodeSet %s is being deleted", h.set.Name)
	case holder != "" && !ours:
		return status.Stalled(
			v1alpha1.ReasonConflict,
			"worker %s already serves another StorageNodeSet, %s; a worker can be in only one",
			h.name,
			holder,
		)
	case len(s.relocations.To(h.name)) > 0:
		return status.Waiting(v1alpha1.ReasonBlocked, "a storage node is being relocated to worker %s, so no new one is made there", h.name)
	case topology.Misnamed(h.worker) != "":
		return status.Stalled(v1alpha1.ReasonBlocked, "worker %s %s; correct the label", h.name, topology.Misnamed(h.worker))
	case h.ip == "":
		return status.Waiting(v1alpha1.ReasonBlocked, "worker %s has no internal IPv4 address", h.name)
	case h.worker.Spec.Unschedulable:
		return status.Waiting(v1alpha1.ReasonBlocked, "worker %s is cordoned, so its storage node could not start; uncordon it", h.name)
	case s.agentProblems[h.name] != "":
		return status.Waiting(v1alpha1.ReasonAwaitingAgent, "the storage-node pod on worker %s does not run: %s",
			h.name, s.agentProblems[h.name]).Retried()
	case !s.dialable.Has(h.name) || h.worker.Annotations[v1alpha1.AnnotationAgentConfig] != revision:
		return status.Waiting(
			v1alpha1.ReasonAwaitingAgent,
			"waiting for the storage-node pod on worker %s to be ready; "+
				"if there is none, compare the worker's taints with the set's tolerations",
			h.name,
		)
	}
	return nil
}

func (s *nodesScope) checkCluster(h *host) error {
	if !activated(s.state) {
		if s.cluster.Status.Activation != nil || s.state.Cluster.Status == storage.ClusterInActivation {
			return status.Waiting(v1alpha1.ReasonBlocked, "waiting for the cluster's activation to end")
		}
		return nil
	}
	return s.checkExpansion(h)
}

// checkTurn says which of the workers being added the host has to wait for.
func (s *nodesScope) checkTurn(h *host, busy []*host) error {
	inSet := 0
	for _, other := range busy {
		switch {
		case activated(s.state):
			return status.Waiting(v1alpha1.ReasonQueued, "a cluster expands by one worker at a time; %s goes first", other.name)
		case s.databases.HasAll(h.name, other.name):
			return status.Waiting(
				v1alpha1.ReasonQueued,
				"workers that run FoundationDB go one at a time, since an add can reboot them; %s is being added",
				other.name,
			)
		case other.set == h.set:
			inSet++
		}
	}
	if limit := int(ptr.Deref(h.set.Spec.MaxParallelNodeAdds, 1)); inSet >= limit {
		return status.Waiting(v1alpha1.ReasonQueued, "waiting for a turn: maxParallelNodeAdds is %d", limit)
	}
	return nil
}
