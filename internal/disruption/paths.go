package disruption

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

const (
	// checkLifetime is how long a check of paths is good for. The kernel gives up on no path sooner.
	checkLifetime = pathjob.CtrlLossSeconds * time.Second
	// RecheckPatience is how long the Jobs of a recheck may take. Whoever asked holds up the stops and starts of others meanwhile.
	RecheckPatience = checkLifetime / 2
)

// AwaitLivePaths waits until Jobs have just seen the paths that pods will be left with once the node is away. A break in the network can
// end a path while both of its ends stay up, and nothing else would show that.
//
// It also returns nil once the check has failed. The route has then lost its hosts, so the caller must ask the budget afterwards.
func (c *Claimant) AwaitLivePaths(ctx context.Context, state *storage.State, node storage.Node) error {
	if c.Answer().Overridden || !node.Serving() {
		return nil
	}
	var cluster v1alpha1.StorageCluster
	if err := c.Cache.Get(ctx, client.ObjectKeyFromObject(c.Cluster), &cluster); err != nil {
		return fmt.Errorf("reading the cluster's routes: %w", err)
	}
	before, serving, now := cluster.DeepCopy(), state.Routes(), time.Now().Truncate(time.Microsecond)
	var names []string
	for i := range cluster.Status.Budget.Routes {
		route := &cluster.Status.Budget.Routes[i]
		if !slices.Contains(serving[route.Node], node.Host) || !needsRecheck(*route, node.Host, now) {
			continue
		}
		names = append(names, state.NodeName(route.Node))
		switch {
		case route.Recheck == nil:
			route.Recheck = &v1alpha1.RouteRecheck{Since: metav1.NewMicroTime(now), Without: node.Host}
		case now.Sub(route.Recheck.Since.Time) > 2*RecheckPatience:
			route.Hosts = nil // Nobody answers. The budget's refusal, unlike this wait, can be overridden.
		}
	}
	if len(names) == 0 {
		return nil
	}
	if err := status.SaveStatus(ctx, c.Cache, &cluster, before); err != nil {
		return err
	}
	return status.Progressing("checking that pods still have their other paths to the volumes of %s", prose.List(names))
}

// needsRecheck reports whether the budget counts on paths through other hosts than the leaving one, which no Job has seen lately.
func needsRecheck(route v1alpha1.Route, leaving string, now time.Time) bool {
	counted := len(route.Checked) > 0 && slices.ContainsFunc(route.Hosts, func(host string) bool { return host != leaving })
	seen := route.CheckedAt != nil && now.Sub(route.CheckedAt.Time) < checkLifetime &&
		(route.CheckedWithout == "" || route.CheckedWithout == leaving)
	return counted && !seen
}
