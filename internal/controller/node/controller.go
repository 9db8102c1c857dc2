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
	"github.com/ballast-storage/ballast/internal/backups"
	"github.com/ballast-storage/ballast/internal/fleet"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes/status,verbs=update
// +kubebuilder:rbac:groups="",resources=nodes;pods,verbs=get;list;watch

// Backend is what this controller needs of the control plane.
type Backend interface {
	backups.Lister
	AddHost(ctx context.Context, cluster string, host storage.NewHost) (string, error)
	ExpandCluster(ctx context.Context, cluster string) error
	Task(ctx context.Context, cluster, id string) (storage.Task, error)
}

type reconciler struct {
	operation.Env
	backend Backend
}

// SetUp adds the controller to the manager. A request names a StorageCluster; one without a name
// stands for the nodes whose set does not exist.
func SetUp(manager ctrl.Manager, env operation.Env, backend Backend) error {
	r := &reconciler{env, backend}
	inNamespace := handler.EnqueueRequestsFromMapFunc(r.clusters)
	return ctrl.NewControllerManagedBy(manager).Named("storagenode").
		Watches(&v1alpha1.StorageNode{}, inNamespace).
		Watches(&v1alpha1.StorageNodeSet{}, inNamespace, builder.WithPredicates(fleet.SpecChanges())).
		Watches(&v1alpha1.StorageCluster{}, inNamespace, builder.WithPredicates(fleet.ClusterChanges())).
		Watches(&corev1.Node{}, inNamespace, builder.WithPredicates(fleet.WorkerChanges())).
		Watches(&corev1.Pod{}, inNamespace, builder.WithPredicates(fleet.Labelled(manifest.LabelApp, manifest.AgentApp))).
		Watches(&discoveryv1.EndpointSlice{}, inNamespace, builder.WithPredicates(fleet.Labelled(discoveryv1.LabelServiceName, manifest.AgentServiceName))).
		WatchesRawSource(env.Observer.ReportSource(observer.TheCluster)).
		Complete(r)
}

// clusters names the clusters that have sets in the object's namespace; for a worker, in any.
func (r *reconciler) clusters(ctx context.Context, obj client.Object) []ctrl.Request {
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

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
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
			w.yieldToBackups(backups.OpenWork(ctx, r.backend, w.state))
		}
		r.record(ctx, w)
		for _, h := range w.due {
			if err := r.add(ctx, w, h); err != nil {
				return operation.Result(0, err)
			}
		}
	}
	var errs []error
	for _, m := range w.members {
		errs = append(errs, r.conclude(ctx, m))
	}
	return operation.Result(r.pace(request, w), errors.Join(errs...))
}

// pace keeps the readings quick, and the passes coming, only while a node is on its way in.
func (r *reconciler) pace(request ctrl.Request, w *world) time.Duration {
	who := "StorageNodes/" + request.String()
	if w.awaitedSince.IsZero() {
		r.Observer.Release(who)
		return w.retryIn
	}
	r.Observer.Await(w.cluster, who, observer.Nodes, w.awaitedSince)
	return r.Timing.Retry
}

func (r *reconciler) conclude(ctx context.Context, m *member) error {
	// Ballast adds no finalizer, since deleting a StorageNode does nothing to the backend's node.
	if m.DeletionTimestamp != nil {
		if m.Status.ActiveOpsRef != "" {
			return nil // simplyblock's operator makes the node own its removal, which would go with it.
		}
		return operation.SetFinalizer(ctx, r.Client, m.StorageNode, v1alpha1.FinalizerNode, false)
	}
	if _, err := fleet.Report(m.StorageNode, m.hold); err != nil {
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

func (r *reconciler) save(ctx context.Context, m *member) error {
	if err := operation.SaveStatus(ctx, r.Client, m.StorageNode, m.saved); err != nil {
		return err
	}
	fleet.Announce(r.Events, m.StorageNode, m.saved)
	m.saved = m.DeepCopy()
	return nil
}
