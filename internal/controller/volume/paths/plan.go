package paths

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// check is what one Job vouches for once it succeeds. The Job carries it in an annotation.
type check struct {
	Hosts []string `json:"hosts"`
	// Mounts are fingerprints.
	Mounts []string `json:"mounts"`
	// ReadAt is the time of the reading that showed those hosts serving.
	ReadAt time.Time `json:"readAt"`
}

// situation is all that one node's next route depends on.
type situation struct {
	state *storage.State
	// last is the stored route, which is blank on first sight.
	last v1alpha1.Route
	// serving are the hosts that serve the node's volumes now.
	serving []string
	mounts  []volumes.Mount
}

// returnedSince reports whether a node of that host has come online since. Its paths may have expired.
func (s situation) returnedSince(host string, when time.Time) bool {
	return slices.ContainsFunc(s.state.Nodes, func(node storage.Node) bool {
		return node.Host == host && s.state.OnlineAfter(node, when)
	})
}

// rerouted reports whether the hosts that serve now are not just those that the stored route has
// connected, with no restart in between.
func (s situation) rerouted() bool {
	return !slices.Equal(s.last.Connected, s.serving) ||
		slices.ContainsFunc(s.serving, func(host string) bool { return s.returnedSince(host, s.last.ConfirmedAt.Time) })
}

// needs reports whether a check still says something about the route as it is now.
func (s situation) needs(c check) bool {
	return slices.Equal(c.Hosts, s.serving) &&
		!slices.ContainsFunc(c.Hosts, func(host string) bool { return s.returnedSince(host, c.ReadAt) }) &&
		slices.ContainsFunc(s.mounts, func(m volumes.Mount) bool { return m.In(c.Mounts) })
}

// next returns the route and the mounts that still need a Job. Passed are the fingerprints in the
// needed checks that have succeeded.
func (s situation) next(passed []string) (route v1alpha1.Route, due []volumes.Mount) {
	route = v1alpha1.Route{Node: s.last.Node, ConfirmedAt: s.last.ConfirmedAt}
	for _, host := range s.serving {
		if slices.Contains(s.last.Connected, host) && !s.returnedSince(host, s.last.ConfirmedAt.Time) {
			route.Connected = append(route.Connected, host)
		}
	}
	gaining, allChecked := len(route.Connected) < len(s.serving), true
	known := slices.Concat(passed, s.last.Checked)
	for _, mount := range s.mounts {
		fingerprint, checked := mount.Among(known)
		if checked {
			route.Checked = append(route.Checked, fingerprint)
		}
		allChecked = allChecked && checked
		if checked && (!gaining || mount.In(passed)) {
			continue
		}
		due = append(due, mount)
		if !mount.Reachable() {
			route.Unreached = append(route.Unreached, mount.Worker)
		}
	}
	if gaining && len(due) == 0 {
		route.Connected = s.serving
	}
	if gaining && len(due) == 0 || route.ConfirmedAt.IsZero() {
		route.ConfirmedAt = metav1.NewMicroTime(s.state.ReadAt)
	}
	if allChecked {
		route.Hosts = route.Connected
	}
	route.Checked, route.Unreached = sortedSet(route.Checked), sortedSet(route.Unreached)
	return route, due
}

// interim returns what to store of a route whose other Jobs are still at work. Passes that change
// nothing for the budget are left with their Jobs for now, so that a node's Jobs cost one write.
func (s situation) interim(route v1alpha1.Route) v1alpha1.Route {
	if without, _ := s.next(nil); slices.Equal(without.Hosts, route.Hosts) {
		route.Checked = without.Checked
	}
	return route
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
