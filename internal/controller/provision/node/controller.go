// Package node adds workers to the backend and mirrors its nodes in StorageNodes. It serves all
// nodes of a cluster in one reconcile, since whose turn it is depends on all of them.
package node

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
		WithOptions(watch.Options(1)).
		Watches(&v1alpha1.StorageNode{}, inNamespace).
		Watches(&v1alpha1.StorageNodeSet{}, inNamespace, builder.WithPredicates(watch.SpecChanges())).
		Watches(&v1alpha1.StorageCluster{}, inNamespace, builder.WithPredicates(watch.ClusterChanges())).
		Watches(&corev1.Node{}, inNamespace, builder.WithPredicates(watch.WorkerChanges())).
		Watches(&corev1.Pod{}, inNamespace, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&corev1.Pod{}, inNamespace, builder.WithPredicates(watch.Labelled(manifest.LabelRole, manifest.SPDKRole),
			watch.Updates(func(before, after *corev1.Pod) bool { return before.Status.Phase != after.Status.Phase }))).
		Watches(&discoveryv1.EndpointSlice{}, inNamespace,
			builder.WithPredicates(watch.Labelled(discoveryv1.LabelServiceName, manifest.NodeAPIServiceName))).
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

// Reconcile adds the cluster's workers that are due, and writes the status of all its StorageNodes.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s, err := r.observe(ctx, request.NamespacedName, false)
	if err != nil {
		return ctrl.Result{}, err
	}
	s.decide()
	if s.mustAct() {
		// Neither a stale cache nor an old cluster state may start an add, or declare one failed.
		if s, err = r.observe(ctx, request.NamespacedName, true); err != nil {
			return ctrl.Result{}, err
		}
		s.decide()
		if s.expanding() {
			s.yieldToBackups(backupchain.OpenWork(ctx, r.Backend, s.state))
		}
		r.record(ctx, s)
		for _, h := range s.due {
			if err := r.add(ctx, s, h); err != nil {
				return status.Result(0, err)
			}
		}
	}
	var errs []error
	s.requeueAfter = r.pace(request, s)
	var retry ctrl.Result
	for _, m := range s.members {
		result, err := r.finish(ctx, m)
		if status.Conflicted(result) {
			retry = result
		}
		s.requeueWithin(result.RequeueAfter)
		errs = append(errs, err)
	}
	if status.Conflicted(retry) && errors.Join(errs...) == nil {
		return retry, nil
	}
	return status.Result(s.requeueAfter, errors.Join(errs...))
}

// pace has the observer poll quickly while a node is being added, and returns when to reconcile again.
func (r *Reconciler) pace(request ctrl.Request, s *nodesScope) time.Duration {
	who := "StorageNodes/" + request.String()
	if s.awaitedSince.IsZero() {
		r.Observer.Release(who)
		return s.requeueAfter
	}
	r.Observer.Await(s.cluster, who, observer.Nodes, s.awaitedSince)
	return r.Timing.Retry
}

// finish ends the reconcile of one StorageNode.
func (r *Reconciler) finish(ctx context.Context, m *member) (ctrl.Result, error) {
	if m.DeletionTimestamp != nil {
		return status.Result(0, removeInheritedFinalizer(ctx, m))
	}
	oldUUID := m.writer.Saved().Status.UUID
	result, err := m.writer.Finish(ctx, m.notReady)
	if uuid := m.writer.Saved().Status.UUID; uuid != oldUUID && uuid != "" {
		log.FromContext(ctx).Info("Matched a StorageNode with a node of the backend", "storageNode", m.Name, "uuid", uuid)
	}
	saved := equality.Semantic.DeepEqual(m.Status, m.writer.Saved().Status)
	if err != nil || !saved || !m.reenrolled {
		return result, err
	}
	log.FromContext(ctx).Info("Enrolled a retired StorageNode again", "storageNode", m.Name)
	before := m.DeepCopy()
	delete(m.Annotations, v1alpha1.AnnotationEnrollAgain)
	return result, client.IgnoreNotFound(r.Client.Patch(ctx, m.StorageNode, client.MergeFrom(before)))
}
