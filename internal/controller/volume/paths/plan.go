package paths

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// check is what a Job has confirmed of one node's route once it succeeds. The Job carries its checks in an annotation.
type check struct {
	Node  string   `json:"node"`
	Hosts []string `json:"hosts"`
	// Mounts are fingerprints.
	Mounts []string `json:"mounts"`
	// ReadAt is the time of the cluster state that showed those hosts serving.
	ReadAt time.Time `json:"readAt"`
	// Recheck is the last request to check all paths anew. An earlier Job does not answer a later request.
	Recheck string `json:"recheck,omitempty"`
	// Answers is the time of the route's own recheck, if the Job is for that.
	Answers *metav1.MicroTime `json:"answers,omitempty"`
}

// routeInputs is all that one node's next route depends on.
type routeInputs struct {
	state *storage.State
	// last is the stored route. It is blank for a node that has none yet.
	last v1alpha1.Route
	// serving are the hosts that serve the node's volumes now.
	serving []string
	mounts  []volumes.Mount
	recheck string
	// answers is set in the inputs of the route's own recheck.
	answers *metav1.MicroTime
}

// returnedSince reports whether a node of that host has come online since. Its paths may have expired.
func (s routeInputs) returnedSince(host string, when time.Time) bool {
	return slices.ContainsFunc(s.state.Nodes, func(node storage.Node) bool {
		return node.Host == host && s.state.OnlineAfter(node, when)
	})
}

// rerouted reports whether a host has been added, has gone or has restarted since the stored route was confirmed.
func (s routeInputs) rerouted() bool {
	return !slices.Equal(s.last.Connected, s.serving) || len(s.stillConnected()) < len(s.serving)
}

// stillConnected returns the serving hosts that the stored route has connected, and that have not restarted since.
func (s routeInputs) stillConnected() (hosts []string) {
	for _, host := range s.serving {
		if slices.Contains(s.last.Connected, host) && !s.returnedSince(host, s.last.ConfirmedAt.Time) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// needs reports whether a check still applies: its hosts still serve, none has restarted, and one of its mounts is
// left.
func (s routeInputs) needs(c check) bool {
	return c.Recheck == s.recheck && c.Answers.Equal(s.answers) && slices.Equal(c.Hosts, s.serving) &&
		!slices.ContainsFunc(c.Hosts, func(host string) bool { return s.returnedSince(host, c.ReadAt) }) &&
		slices.ContainsFunc(s.mounts, func(m volumes.Mount) bool { return m.In(c.Mounts) })
}

// next returns the route and the mounts that still need a Job. Passed are the fingerprints in the
// needed checks that have succeeded.
func (s routeInputs) next(passed []string) (route v1alpha1.Route, due []volumes.Mount) {
	route = v1alpha1.Route{
		Node: s.last.Node, ConfirmedAt: s.last.ConfirmedAt, Connected: s.stillConnected(),
		CheckedAt: s.last.CheckedAt, CheckedWithout: s.last.CheckedWithout, Recheck: s.last.Recheck,
	}
	gaining, allChecked := len(route.Connected) < len(s.serving), true
	known := slices.Concat(passed, s.last.Checked)
	for _, mount := range s.mounts {
		fingerprint, checked := mount.Among(known)
		if checked {
			route.Checked = append(route.Checked, fingerprint)
		}
		allChecked = allChecked && checked
		// An earlier check says nothing about a host that the route is gaining.
		coversAllHosts := !gaining || mount.In(passed)
		if checked && coversAllHosts {
			continue
		}
		due = append(due, mount)
		if !mount.Reachable() {
			route.Unreached = append(route.Unreached, mount.Worker)
		}
	}
	gained := gaining && len(due) == 0
	if gained {
		route.Connected = s.serving
	}
	if gained || route.ConfirmedAt.IsZero() {
		route.ConfirmedAt = metav1.NewMicroTime(s.state.ReadAt)
	}
	if allChecked {
		route.Hosts = route.Connected
	}
	route.Checked, route.Unreached = sortedSet(route.Checked), sortedSet(route.Unreached)
	return route, due
}

// whileJobsRun returns what to store of a route while some of its Jobs still run. Results that change nothing for the
// budget are not stored yet, so that all of a node's Jobs cost one write.
func (s routeInputs) whileJobsRun(route v1alpha1.Route) v1alpha1.Route {
	if without, _ := s.next(nil); slices.Equal(without.Hosts, route.Hosts) {
		route.Checked = without.Checked
	}
	return route
}

// dated notes when the paths were seen, if the route has just changed by a pass of all its mounts. first is when the first Job ended.
func (s routeInputs) dated(route v1alpha1.Route, passed []string, first time.Time) v1alpha1.Route {
	unchanged := slices.Equal(route.Checked, s.last.Checked) && route.ConfirmedAt.Equal(&s.last.ConfirmedAt)
	if unchanged || len(passed) == 0 || len(s.reachableBut(passed)) > 0 {
		return route
	}
	route.CheckedAt, route.CheckedWithout = new(metav1.NewMicroTime(first.Truncate(time.Microsecond))), ""
	return route
}

// reachableBut returns the mounts that can have a Job and have not passed one.
func (s routeInputs) reachableBut(passed []string) []volumes.Mount {
	return slices.DeleteFunc(slices.Clone(s.mounts), func(m volumes.Mount) bool { return !m.Reachable() || m.In(passed) })
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
