package node

import (
	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/zones"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// layout returns the places of the cluster's nodes, those being added included.
func (s *nodesScope) layout() zones.Layout {
	nodes := make([]*v1alpha1.StorageNode, len(s.members))
	for i, m := range s.members {
		nodes[i] = m.StorageNode
	}
	return topology.Layout(nodes)
}

// assignDomains gives each worker that has yet to be added its failure domain: the one that its settings name, or else that of its zone.
// The number is stored with the request, so a zone keeps it.
func (s *nodesScope) assignDomains(hosts []*host) {
	layout := s.layout()
	// The named domains come first, so that no zone takes one of their numbers.
	for _, h := range hosts {
		if h.joinsDomain = h.settings.FailureDomain; h.joinsDomain != nil && len(h.pending()) > 0 {
			layout = append(layout, zones.Place{Zone: topology.ZoneOf(h.set, h.worker), Domain: *h.joinsDomain})
		}
	}
	for _, h := range hosts {
		zone := topology.ZoneOf(h.set, h.worker)
		if h.joinsDomain == nil && len(h.pending()) > 0 && h.set.Spec.FailureDomainLabel != "" && zone != "" {
			h.joinsDomain = new(layout.DomainOf(zone))
			layout = append(layout, zones.Place{Zone: zone, Domain: *h.joinsDomain})
		}
	}
}

// checkDomain refuses a worker that has no failure domain, or one that the loss of its zone would defeat.
func (s *nodesScope) checkDomain(h *host) error {
	byLabel := h.set.Spec.FailureDomainLabel != ""
	switch {
	case !s.state.Cluster.FailureDomains:
		return nil
	case h.joinsDomain == nil && byLabel:
		return status.Stalled(v1alpha1.ReasonFailureDomainMissing, "worker %s has no label %s, which is the set's failureDomainLabel; label it",
			h.name, topology.ZoneLabel(h.set))
	case h.joinsDomain == nil:
		return status.Stalled(v1alpha1.ReasonFailureDomainMissing, "the cluster has failure domains, but worker %s has none; "+
			"set failureDomainLabel, set failureDomain in nodeConfigs or in overrides, or use nodeFailureDomains", h.name)
	case !byLabel && !activated(s.state):
		return nil // The domains may be racks, several to a zone. Only the finished cluster tells.
	}
	if cause := s.layout().Refusal(zones.Place{Zone: topology.ZoneOf(h.set, h.worker), Domain: *h.joinsDomain}); cause != "" {
		return status.Stalled(v1alpha1.ReasonInvalidSpec, "failureDomain: worker %s %s; give it the domain of its zone", h.name, cause)
	}
	return nil
}
