package paths

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/volumes"
)

const (
	// recheckPatience is how long a mount keeps its last check while a recheck is awaited. The operation that asked holds the budget
	// meanwhile, so one that cannot go on has to lose its grant soon.
	recheckPatience = 20 * time.Second
	// longestRecheck is more than a Job may run. A recheck that took longer has had failures, and its first passes prove little.
	longestRecheck = 5 * time.Minute
)

// answers reports whether the check began after the route's recheck was asked for, if one was.
func (s routeInputs) answers(c check) bool {
	return s.last.RecheckSince == nil || s.last.RecheckSince.Equal(c.RouteRecheck)
}

func (s routeInputs) recheckOverdue() bool {
	return s.last.RecheckSince != nil && s.now.Sub(s.last.RecheckSince.Time) >= recheckPatience
}

// dated returns the route with the time at which all of its mounts had passed, and ends its recheck if they have. A worker that is not
// Ready can run no Job, and is not waited for.
func (s routeInputs) dated(route v1alpha1.Route, passed []check) v1alpha1.Route {
	fingerprints := mountsOf(passed)
	if slices.ContainsFunc(s.mounts, func(m volumes.Mount) bool { return m.Reachable() && !m.In(fingerprints) }) {
		return route
	}
	var at time.Time
	switch {
	case route.RecheckSince != nil && s.now.Sub(route.RecheckSince.Time) < longestRecheck:
		at = s.now // If it counted from its start, Jobs that are slow to start would never give a check that is new enough.
	case len(passed) > 0:
		at = slices.MinFunc(passed, func(a, b check) int { return a.ReadAt.Compare(b.ReadAt) }).ReadAt
	}
	if at = at.Truncate(time.Microsecond); !at.IsZero() && (route.CheckedAt == nil || at.After(route.CheckedAt.Time)) {
		route.CheckedAt = new(metav1.NewMicroTime(at))
	}
	route.RecheckSince = nil
	return route
}

// mountsOf returns the fingerprints in the checks.
func mountsOf(checks []check) (fingerprints []string) {
	for _, c := range checks {
		fingerprints = append(fingerprints, c.Mounts...)
	}
	return fingerprints
}
