// Package journal puts a node's journal back in service after each start that may have dropped it. The backend does so when only one
// disk with a partition of the journal is left, and then calls the node healthy.
package journal

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/simplyblock/sbctl"
	"github.com/ballast-storage/ballast/internal/status"
)

// Backend is what this controller needs of the control plane.
type Backend interface {
	RestoreJournal(ctx context.Context, node string) (bool, error)
}

// Reconciler looks after the journals of each cluster.
type Reconciler struct {
	deps.Env
	Backend Backend

	// restored holds when each node's journal was last seen in service. It need not be stored, since a repeat does no harm.
	restored map[string]time.Time
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.restored = map[string]time.Time{}
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, "")
	})
	return ctrl.NewControllerManagedBy(manager).Named("journal").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.ClusterIdentified())).
		Watches(&corev1.Pod{}, clusters, builder.WithPredicates(predicate.NewPredicateFuncs(sbctl.IsCommand), predicate.Funcs{
			DeleteFunc: func(event.DeleteEvent) bool { return false }, // A command that has failed is repeated only after a pause.
		})).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile runs the command for each node in doubt, and reports those that are left.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	state := r.Observer.LastGood(cluster)
	if state == nil {
		return reconcile.Result{}, nil
	}
	var doubts []string
	for _, node := range state.Members() {
		given, left := node.JournalDisks()
		if given < 2 || left != 1 || !state.OnlineAfter(node, r.restored[node.ID]) {
			continue
		}
		switch done, err := r.Backend.RestoreJournal(ctx, node.ID); {
		case done:
			r.restored[node.ID] = time.Now()
		case err != nil:
			doubts = append(doubts, fmt.Sprintf("%s may be running without its journal (%v); Ballast keeps trying", node, err))
		default:
			doubts = append(doubts, fmt.Sprintf("%s may be running without its journal; Ballast is putting that back in service", node))
		}
	}
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	if len(doubts) == 0 {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionJournalsRestored)
	} else {
		status.SetCondition(cluster, v1alpha1.ConditionJournalsRestored, false, v1alpha1.ReasonJournalMissing, prose.Join(doubts, " | "))
		writer.RequeueAfter(r.Timing.Retry)
	}
	return writer.Finish(ctx, nil)
}
