// Package review answers StorageReviews. It decides nothing itself: a plan puts the questions to
// the policy and the ledger that an operation would put, and reports their answers.
package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagereviews,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagereviews/status,verbs=update
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupchains,verbs=get;list;watch

// A read that takes longer than this is announced, so that the asker can tell a slow backend
// from an operator that is down.
const announceAfter = time.Second

// Reconciler answers each review once.
type Reconciler struct {
	deps.Env
	// Image is Ballast's own.
	Image string
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	if err := indexBackups(context.Background(), manager.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing backups: %w", err)
	}
	return ctrl.NewControllerManagedBy(manager).Named("review").
		WithOptions(watch.Options(8)).
		// Announcing a slow read must not cause a second one.
		For(&v1alpha1.StorageReview{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

// Reconcile answers a new review, and deletes an old one.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	review := &v1alpha1.StorageReview{}
	if err := r.Client.Get(ctx, request.NamespacedName, review); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	left := r.Timing.ReviewLifetime - time.Since(review.CreationTimestamp.Time)
	switch {
	case left <= 0:
		return status.Result(0, client.IgnoreNotFound(r.Client.Delete(ctx, review, client.Preconditions{UID: &review.UID})))
	case review.Status.ObservedGeneration > 0 && status.Ready(review).Reason != v1alpha1.ReasonProgressing:
		return reconcile.Result{RequeueAfter: left}, nil
	}

	writer := status.NewWriter(r.StatusConfig(), review)
	writer.RequeueAfter(left)
	err := r.answer(ctx, review, writer.Save)
	if _, refused := errors.AsType[*status.Error](err); err != nil && !refused {
		return status.Result(0, err) // Any condition would pass for the answer.
	}
	return writer.Finish(ctx, err)
}

func (r *Reconciler) answer(ctx context.Context, review *v1alpha1.StorageReview, save func(context.Context) error) error {
	w, err := r.newView(ctx, review, save)
	if err != nil {
		return err
	}
	st := &review.Status
	switch question := review.Spec.Question; {
	case !slices.Contains([]v1alpha1.Question{v1alpha1.AskOverview, v1alpha1.AskVolumes, v1alpha1.AskDevices}, question):
		st.Plan, err = w.plan(ctx, review.Spec)
	case w.state == nil:
		err = status.Stalled(v1alpha1.ReasonBackendUnavailable, "the backend cannot be read: %v", w.readError)
	case question == v1alpha1.AskOverview:
		if st.Overview, err = w.overview(ctx); err == nil {
			st.Fitness = &v1alpha1.Fitness{Image: r.Image, PullSecrets: r.PullSecrets}
			st.Fitness.Findings, err = w.findings(ctx, st.Overview, review.Spec.Thorough)
		}
	case question == v1alpha1.AskDevices:
		st.Devices, st.UnlistedDevices = w.devices()
	default:
		st.Volumes, st.Next, err = w.volumes(ctx, review.Spec)
	}
	if err != nil {
		return err
	}
	if w.state != nil {
		st.ReadAt = new(metav1.NewMicroTime(w.state.ReadAt))
	}
	status.MarkReady(review, v1alpha1.ReasonAnswered, "")
	return nil
}

// newView gathers what the answer rests on. It reads the ledger before the backend, so that a grant that ends in between shows as a node
// that is down.
func (r *Reconciler) newView(ctx context.Context, review *v1alpha1.StorageReview, save func(context.Context) error) (*clusterView, error) {
	w := &clusterView{Env: r.Env, cluster: &v1alpha1.StorageCluster{}}
	key := client.ObjectKey{Namespace: review.Namespace, Name: review.Spec.ClusterName}
	err := r.Client.Get(ctx, key, w.cluster) // The cache takes any text for a name.
	if err == nil {
		w.cluster = &v1alpha1.StorageCluster{}
		err = r.Live.Get(ctx, key, w.cluster)
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, status.Stalled(v1alpha1.ReasonInvalidCluster, "spec.clusterName: no StorageCluster %q in namespace %s; "+
			"take a name from `kubectl get storageclusters`", key.Name, key.Namespace)
	case err != nil:
		return nil, fmt.Errorf("reading the cluster: %w", err)
	case w.cluster.Status.UUID == "":
		return nil, status.Stalled(v1alpha1.ReasonInvalidCluster, "StorageCluster %s does not exist in the backend yet; "+
			"its Ready condition says why", key.Name)
	}
	if err := r.read(ctx, review, w, save); err != nil {
		return nil, err
	}
	if w.workers, err = topology.StorageWorkers(ctx, r.Client, w.cluster, w.state); err != nil {
		return nil, err
	}
	if w.inventory, err = topology.ReadNodeInventory(ctx, r.Client, review.Namespace); err != nil {
		return nil, err
	}
	w.nameNodes()
	return w, nil
}

func (r *Reconciler) read(ctx context.Context, review *v1alpha1.StorageReview, w *clusterView, save func(context.Context) error) error {
	var state *storage.State
	done := make(chan error, 1)
	go func() {
		var err error
		state, err = r.stateFor(ctx, w.cluster, review.Spec)
		done <- err
	}()
	select {
	case w.readError = <-done:
	case <-time.After(announceAfter):
		status.MarkWaiting(review, v1alpha1.ReasonProgressing, "reading the backend")
		if err := save(ctx); err != nil {
			return fmt.Errorf("acknowledging the review: %w", err)
		}
		w.readError = <-done
	}
	w.state = state
	return nil
}

// stateFor reads no more than the question needs.
func (r *Reconciler) stateFor(
	ctx context.Context, cluster *v1alpha1.StorageCluster, spec v1alpha1.StorageReviewSpec,
) (*storage.State, error) {
	switch {
	case spec.After != "": // The first page has just caused a read.
		return r.Observer.Cached(ctx, cluster)
	case spec.Thorough:
		if err := r.Observer.ConfirmLive(ctx, cluster); err != nil {
			return nil, err
		}
	case spec.Question == v1alpha1.AskOverview || spec.Question == v1alpha1.AskVolumes:
		return r.Observer.Read(ctx, cluster, observer.Volumes)
	case spec.Question == v1alpha1.AskRemove:
		return r.Observer.Read(ctx, cluster, observer.Everything)
	}
	return r.Observer.Read(ctx, cluster, observer.Devices)
}
