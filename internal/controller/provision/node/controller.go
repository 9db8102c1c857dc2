// Package node adds workers to the backend and mirrors its nodes in StorageNodes. It serves all
// nodes of a cluster in one pass, since whose turn it is depends on all of them.
package node

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes/status,verbs=update
// +kubebuilder:rbac:groups="",resources=nodes;pods,verbs=get;list;watch

// Backend is what this controller needs of the control plane.
type Backend interface {
	backupchain.Lister
	AddHost(ctx context.Context, cluster string, host simplyblock.NewHost) (string, error)
	ExpandCluster(ctx context.Context, cluster string) error
	Task(ctx context.Context, cluster, id string) (storage.Task, error)
}

// Reconciler reconciles StorageNodes.
type Reconciler struct {
	deps.Env

	Backend Backend
}

// SetupWithManager adds the controller to the manager. A request names a StorageCluster; one without a name
// stands for the nodes whose set does not exist.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	inNamespace := handler.EnqueueRequestsFromMapFunc(r.clusters)
	return ctrl.NewControllerManagedBy(manager).Named("storagenode").
		Watches(&v1alpha1.StorageNode{}, inNamespace).
		Watches(&v1alpha1.StorageNodeSet{}, inNamespace, builder.WithPredicates(watch.SpecChanges())).
		Watches(&v1alpha1.StorageCluster{}, inNamespace, builder.WithPredicates(watch.ClusterChanges())).
		Watches(&corev1.Node{}, inNamespace, builder.WithPredicates(watch.WorkerChanges())).
		Watches(&corev1.Pod{}, inNamespace, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&discoveryv1.EndpointSlice{}, inNamespace, builder.WithPredicates(watch.Labelled(discoveryv1.LabelServiceName, manifest.NodeAPIServiceName))).
		WatchesRawSource(r.Observer.ReportSource(observer.TheCluster)).
		Complete(r)
}

// clusters names the clusters that have sets in the object's namespace; for a worker, in any.
func (r *Reconciler) clusters(ctx context.Context, obj client.Object) []ctrl.Request {
	var sets v1alpha1.StorageNodeSetList
	if err := r.Client.List(ctx, &sets, client.InNamespace(obj.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the sets to wake")
	}
	var requests []ctrl.Request
	if obj.GetNamespace() != "" {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace()}})
	}
	for _, set := range sets.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: set.Namespace, Name: set.Spec.ClusterName}})
	}
	return requests
}

// Reconcile brings the backend and the status in line with the spec.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	w, err := r.look(ctx, request.NamespacedName, false)
	if err != nil {
		return ctrl.Result{}, err
	}
	w.decide()
	if w.mustAct() {
		// Neither a stale cache nor an old reading may start an add, or declare one failed.
		if w, err = r.look(ctx, request.NamespacedName, true); err != nil {
			return ctrl.Result{}, err
		}
		w.decide()
		if w.expanding() {
			w.yieldToBackups(backupchain.OpenWork(ctx, r.Backend, w.state))
		}
		r.record(ctx, w)
		for _, h := range w.due {
			if err := r.add(ctx, w, h); err != nil {
				return status.Result(0, err)
			}
		}
	}
	var errs []error
	for _, m := range w.members {
		errs = append(errs, r.conclude(ctx, m))
	}
	return status.Result(r.pace(request, w), errors.Join(errs...))
}

// pace keeps the readings quick, and the passes coming, only while a node is on its way in.
func (r *Reconciler) pace(request ctrl.Request, w *world) time.Duration {
	who := "StorageNodes/" + request.String()
	if w.awaitedSince.IsZero() {
		r.Observer.Release(who)
		return w.retryIn
	}
	r.Observer.Await(w.cluster, who, observer.Nodes, w.awaitedSince)
	return r.Timing.Retry
}

func (r *Reconciler) conclude(ctx context.Context, m *member) error {
	// Ballast adds no finalizer, since deleting a StorageNode does nothing to the backend's node.
	if m.DeletionTimestamp != nil {
		if m.Status.ActiveOpsRef != "" {
			return nil // simplyblock's operator makes the node own its removal, which would go with it.
		}
		return status.SetFinalizer(ctx, r.Client, m.StorageNode, v1alpha1.FinalizerNode, false)
	}
	if _, err := status.Report(m.StorageNode, m.hold); err != nil {
		return err
	}
	if err := r.save(ctx, m); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !m.reenrolled {
		return nil
	}
	before := m.DeepCopy()
	delete(m.Annotations, v1alpha1.AnnotationEnrollAgain)
	return client.IgnoreNotFound(r.Client.Patch(ctx, m.StorageNode, client.MergeFrom(before)))
}

func (r *Reconciler) save(ctx context.Context, m *member) error {
	if err := status.SaveStatus(ctx, r.Client, m.StorageNode, m.saved); err != nil {
		return err
	}
	status.AnnounceChange(r.Events, m.saved, m.StorageNode)
	m.saved = m.DeepCopy()
	return nil
}
