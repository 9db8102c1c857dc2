// Package zones keeps a cluster's failure domains in line with its workers' zones. The erasure coding survives the loss of one domain,
// so it survives that of a zone only if the zone holds no second domain.
package zones

import (
	"fmt"
	"slices"
)

// Place is where a storage node is, and the failure domain that the backend knows it by.
type Place struct {
	// Zone is empty if it is not known.
	Zone   string
	Domain int32
}

// Layout is the places of a cluster's nodes.
type Layout []Place

// DomainOf returns the failure domain of a zone: the one that its nodes have, or else the lowest number that is free.
func (l Layout) DomainOf(zone string) int32 {
	if i := slices.IndexFunc(l, func(p Place) bool { return p.Zone == zone }); i >= 0 {
		return l[i].Domain
	}
	var free int32
	for slices.ContainsFunc(l, func(p Place) bool { return p.Domain == free }) {
		free++
	}
	return free
}

// Refusal says why a node must not take a place, or returns "". Where some zone holds several domains already, as when the domains are
// racks, the cluster does not survive the loss of a zone anyway, and nothing is refused.
func (l Layout) Refusal(place Place) string {
	domains := map[string]int32{}
	for _, p := range l {
		if domain, seen := domains[p.Zone]; seen && domain != p.Domain && p.Zone != "" {
			return ""
		}
		domains[p.Zone] = p.Domain
	}
	if domain, used := domains[place.Zone]; used && domain != place.Domain && place.Zone != "" {
		return fmt.Sprintf("is in zone %s, which holds failure domain %d; with a node of domain %d there too, the loss of that zone "+
			"would be an outage", place.Zone, domain, place.Domain)
	}
	return ""
}
