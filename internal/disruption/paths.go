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

// checkLifetime is how long a check of paths is good for. The kernel gives up on no path sooner.
const checkLifetime = pathjob.CtrlLossSeconds * time.Second

// AwaitLivePaths waits until Jobs have just seen the paths that pods will be left with once the node is away. A break in the network can
// end a path while both of its ends stay up, and nothing else would show that.
//
// It only asks for the check. A route that does not pass loses its hosts, and the budget then refuses, or is overridden.
func (c *Claimant) AwaitLivePaths(ctx context.Context, state *storage.State, node storage.Node) error {
	if override, _ := c.Override(); override != nil {
		return nil
	}
	var cluster v1alpha1.StorageCluster
	if err := c.Cache.Get(ctx, client.ObjectKeyFromObject(c.Cluster), &cluster); err != nil {
		return fmt.Errorf("reading the cluster's routes: %w", err)
	}
	before, now := cluster.DeepCopy(), metav1.NewMicroTime(time.Now().Truncate(time.Microsecond))
	var names []string
	for i := range cluster.Status.Budget.Routes {
		route := &cluster.Status.Budget.Routes[i]
		if !needsRecheck(*route, node, now.Time) {
			continue
		}
		names = append(names, state.NodeName(route.Node))
		if route.RecheckSince == nil {
			route.RecheckSince = &now
		}
	}
	if len(names) == 0 {
		return nil
	}
	if err := status.SaveStatus(ctx, c.Cache, &cluster, before); err != nil {
		return err
	}
	return status.Progressing("checking that pods still have all paths to the volumes of %s", prose.List(names))
}

// needsRecheck reports whether pods would lose a path of the route with the node, and their other paths have not been seen lately.
func needsRecheck(route v1alpha1.Route, leaving storage.Node, now time.Time) bool {
	losesPath := leaving.Serving() && !leaving.WorkerDown && slices.Contains(route.Hosts, leaving.Host) && len(route.Checked) > 0
	return losesPath && (route.CheckedAt == nil || now.Sub(route.CheckedAt.Time) >= checkLifetime)
}
