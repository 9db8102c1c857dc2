// Package outage ends an outage where resuming a suspended standby is all that it takes.
package outage

import (
	"context"
	"fmt"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// suspendedPoll is the pause between reads while a node is suspended. Consumers hold their I/O for a minute.
const suspendedPoll = 5 * time.Second

// Backend is what this controller needs of the control plane.
type Backend interface {
	ResumeNode(ctx context.Context, cluster, node string) error
}

// Reconciler watches each StorageCluster's suspended nodes.
type Reconciler struct {
	deps.Env
	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("outage").
		WithOptions(watch.Options(4)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.ClusterIdentified())).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile resumes those that have become a last path.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// The cluster's Ready tells if the backend cannot be read, and the observer wakes this controller when it can.
	state := r.Observer.LastGood(cluster)
	if state == nil || !slices.ContainsFunc(state.Nodes, func(n storage.Node) bool { return n.Status == storage.NodeSuspended }) {
		return reconcile.Result{}, nil
	}
	r.Observer.Await(cluster, "outage/"+cluster.Status.UUID, observer.Nodes, time.Time{})
	var err error
	if len(safety.SuspendedLastPaths(state)) > 0 {
		err = r.resume(ctx, cluster)
	}
	return status.Result(suspendedPoll, err)
}

// resume goes past the nodes' locks, since their holders may be waiting for this very outage to end. It needs no record, because a
// repeat does no harm. A node that is granted to somebody is left to that holder: a removal resumes its own.
func (r *Reconciler) resume(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	state, err := r.Observer.Read(ctx, cluster, observer.Nodes)
	if err != nil || state.Cluster.Status == storage.ClusterSuspended {
		return err
	}
	for _, node := range safety.SuspendedLastPaths(state) {
		if slices.ContainsFunc(cluster.Status.Budget.Claims, func(c v1alpha1.ClaimStatus) bool {
			return c.Granted && slices.Contains(c.Nodes, node.ID)
		}) {
			continue
		}
		if err := r.Backend.ResumeNode(ctx, cluster.Status.UUID, node.ID); err != nil {
			return fmt.Errorf("resuming %s: %w", node, err)
		}
		r.Events.Emit(status.Event{
			Warning: true, Reason: v1alpha1.EventLastPathResumed,
			Message: fmt.Sprintf("resumed %s, which had become the last path to some volumes; suspend it again once the cluster is healthy", node),
		}, cluster)
	}
	return nil
}
