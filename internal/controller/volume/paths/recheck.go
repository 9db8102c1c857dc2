package paths

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// planRecheck follows the Jobs that check what will be left of a route without one host. They are apart from the route's other Jobs,
// since they confirm no mount. It returns their work while there is any, and else writes the outcome into the route.
func (r *Reconciler) planRecheck(ctx context.Context, w *routeWork, checks []jobCheck) (*routeWork, error) {
	request := w.route.Recheck
	if request == nil {
		return nil, nil
	}
	s := w.routeInputs
	s.serving = slices.DeleteFunc(slices.Clone(s.serving), func(host string) bool { return host == request.Without })
	s.answers, s.last.Connected = &request.Since, s.serving
	recheck, err := r.inspectJobs(ctx, s, checks)
	if err != nil {
		return nil, err
	}
	recheck.route.Node, recheck.due = w.route.Node, s.reachableBut(recheck.passed)
	switch {
	case len(recheck.due) == 0:
		w.route.CheckedAt, w.route.CheckedWithout, w.route.Recheck = &request.Since, request.Without, nil
	case len(recheck.checks.Failures) > 0 || time.Since(request.Since.Time) >= disruption.RecheckPatience:
		w.route = unconfirmed(w.route, s.reachableBut(nil))
	default:
		return recheck, nil
	}
	return nil, nil
}

// unconfirmed ends a recheck that has failed. The mounts lose their checks, so the budget counts on no path until they have new ones.
func unconfirmed(route v1alpha1.Route, mounts []volumes.Mount) v1alpha1.Route {
	lost := sets.New[string]()
	for _, mount := range mounts {
		lost.Insert(mount.Fingerprint())
	}
	route.Checked, route.Hosts, route.Recheck = slices.DeleteFunc(slices.Clone(route.Checked), lost.Has), nil, nil
	return route
}
