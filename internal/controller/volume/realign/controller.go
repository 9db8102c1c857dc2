// Package realign has the backend redistribute a cluster's data to match where its volumes are, after they have
// migrated. The budget controller counts the migrations.
package realign

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status,verbs=update

const requestName = "realignment request"

// Backend starts realignments.
type Backend interface {
	RealignCluster(ctx context.Context, cluster string) error
}

// Reconciler starts each cluster's realignments.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("realign").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

// Reconcile starts a realignment if one is due and nothing stands in its way. The cached cluster
// will do, because the request follows a write under the ledger's optimistic lock.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.dropServedTrigger(ctx, cluster); err != nil {
		return status.Result(0, client.IgnoreNotFound(err))
	}
	ctx = status.WithStep(ctx, "realign")
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	wait, start := r.decide(ctx, cluster)
	if start {
		return status.Result(r.Timing.Retry, client.IgnoreNotFound(r.start(ctx, writer, cluster)))
	}
	writer.RequeueAfter(wait)
	return writer.Finish(ctx, nil)
}

// dropServedTrigger removes the trigger annotation once its realignment has started.
func (r *Reconciler) dropServedTrigger(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	if cluster.Annotations[v1alpha1.AnnotationTriggerRealignment] == "" || triggered(cluster) {
		return nil
	}
	patch := client.MergeFromWithOptions(cluster.DeepCopy(), client.MergeFromWithOptimisticLock{})
	delete(cluster.Annotations, v1alpha1.AnnotationTriggerRealignment)
	if err := r.Client.Patch(ctx, cluster, patch); err != nil {
		return fmt.Errorf("removing the trigger annotation: %w", err)
	}
	return nil
}

// decide updates the status in memory, and returns whether to start now, or else when to check again.
func (r *Reconciler) decide(ctx context.Context, cluster *v1alpha1.StorageCluster) (wait time.Duration, start bool) {
	own := &cluster.Status.Realignment
	own.ServedTrigger = ""
	if pendingMigrations(cluster) > 0 && cluster.Status.LastDataRealignmentAt == nil && own.PendingSince == nil {
		own.PendingSince = new(metav1.Now().Rfc3339Copy())
	}
	cluster.Status.Budget.Realigning = r.Timing.InFlight(own.Call)
	if cluster.Status.Budget.Realigning {
		return max(r.Timing.UntilDue(own.Call), time.Millisecond), false
	}

	v := schedule(cluster, time.Now())
	accepted := own.Call != nil && own.Call.Accepted
	if !v.due || accepted {
		own.Call = nil
	}
	if !v.due {
		status.SetCondition(cluster, v1alpha1.ConditionDataAligned, pendingMigrations(cluster) <= 0 && !triggered(cluster), v.reason, v.message)
		return v.wait, false
	}
	// After a failed call, wait a second interval without blocking maintenance. A call that always fails would
	// otherwise starve it.
	if own.Call != nil {
		if pause := 2*r.Timing.Retry - time.Since(own.Call.SentAt.Time); pause > 0 {
			return pause, false
		}
	}
	if blockers := r.blockers(ctx, cluster); len(blockers) > 0 {
		status.SetCondition(cluster, v1alpha1.ConditionDataAligned, false, v1alpha1.ReasonBlocked,
			"a realignment is due, but "+strings.Join(blockers, "; "))
		return 0, false
	}
	return 0, cluster.DeletionTimestamp == nil
}

// blockers lists what keeps a realignment from starting. The cached state is enough to find blockers, but only a fresh
// one can show that there are none.
func (r *Reconciler) blockers(ctx context.Context, cluster *v1alpha1.StorageCluster) []string {
	state, err := r.Observer.Cached(ctx, cluster)
	if err == nil && len(ledger.MayRealign(cluster.Status.Budget, state)) == 0 {
		state, err = r.Observer.Read(ctx, cluster, observer.Nodes)
	}
	if err != nil {
		return []string{fmt.Sprintf("the backend cannot be read (%v)", err)}
	}
	return ledger.MayRealign(cluster.Status.Budget, state)
}

// start sends the request. The backend shows no lasting evidence of it, so a crash before the
// outcome is saved repeats it, which does no harm.
func (r *Reconciler) start(ctx context.Context, writer *status.Writer[*v1alpha1.StorageCluster], cluster *v1alpha1.StorageCluster) error {
	cluster.Status.Budget.Realigning = true
	ledger.ExpectRebalance(&cluster.Status.Budget, time.Now())
	if cluster.Status.Realignment.Call == nil {
		status.SetCondition(cluster, v1alpha1.ConditionDataAligned, false, v1alpha1.ReasonProgressing, "requesting a realignment")
	}
	err := operation.Send(ctx, r.Timing, requestName, &cluster.Status.Realignment.Call, writer.Save,
		func(ctx context.Context) error {
			if err := operation.AwaitExpansion(ctx, r.Live, r.Timing, cluster); err != nil {
				return fmt.Errorf("not sent: %w", err)
			}
			return r.Backend.RealignCluster(ctx, cluster.Status.UUID)
		})
	if err != nil {
		return fmt.Errorf("recording the %s: %w", requestName, err)
	}
	// Others write this status too, and losing to them must not lose the outcome.
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return r.saveOutcome(ctx, cluster) }); err != nil {
		return fmt.Errorf("recording the outcome of the %s: %w", requestName, err)
	}
	return nil
}

// saveOutcome stores the result of the call on the latest cluster. It counts as served only the migrations and the
// trigger that were seen before the call.
func (r *Reconciler) saveOutcome(ctx context.Context, seen *v1alpha1.StorageCluster) error {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(seen), cluster); err != nil || cluster.UID != seen.UID {
		return err
	}
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	st, call := &cluster.Status, seen.Status.Realignment.Call
	if call.Accepted {
		message := fmt.Sprintf("started a data realignment; moves since the last one: %d", max(pendingMigrations(seen), 0))
		writer.Event(status.Event{Reason: v1alpha1.EventDataRealignmentTriggered, Message: message})
		st.Realignment = v1alpha1.RealignmentStatus{ServedTrigger: seen.Annotations[v1alpha1.AnnotationTriggerRealignment]}
		st.RealignedGeneration, st.LastDataRealignmentAt = seen.Status.VolumeMoveGeneration, new(metav1.Now())
	} else {
		status.SetCondition(cluster, v1alpha1.ConditionDataAligned, false, v1alpha1.ReasonBackendRefused,
			fmt.Sprintf("the %s failed (%s); trying again every %s", requestName, call.Error, 2*r.Timing.Retry))
	}
	st.Realignment.Call = call
	return writer.Save(ctx)
}
