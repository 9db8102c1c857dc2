// Package replace moves storage nodes off workers that go away for good, or come back on blank disks. It only
// creates StorageNodeOps, for one worker at a time. Those ask the safety budget, and check that the other nodes can rebuild the data.
package replace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodeops,verbs=create;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status;storagenodesets/finalizers,verbs=update
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=create;delete

// Reconciler replaces the workers of each cluster.
type Reconciler struct {
	deps.Env
	// Image is what the pods that ask for a spare run.
	Image string
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	// A Node has no namespace, and so wakes every cluster.
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return watch.All(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace())
	})
	return ctrl.NewControllerManagedBy(manager).Named("replace").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}, builder.WithPredicates(watch.ClusterChanges())).
		Watches(&v1alpha1.StorageNodeSet{}, clusters, builder.WithPredicates(watch.SpecChanges())).
		Watches(&v1alpha1.StorageNode{}, clusters, builder.WithPredicates(watch.SpecChanges())).
		Watches(&v1alpha1.StorageNodeOps{}, clusters, builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool {
			op, ok := obj.(*v1alpha1.StorageNodeOps)
			return ok && op.Spec.Action == v1alpha1.ActionMigrate
		}))).
		Watches(&corev1.Node{}, clusters, builder.WithPredicates(predicate.Or(watch.WorkerChanges(),
			watch.Updates(func(before, after *corev1.Node) bool {
				return topology.WorkerReady(before) != topology.WorkerReady(after) || topology.Leaving(before) != topology.Leaving(after) ||
					!equality.Semantic.DeepEqual(before.Spec.Taints, after.Spec.Taints)
			})))).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []reconcile.Request {
			if !change.Health() {
				return nil
			}
			return observer.TheCluster(ctx, change)
		})).
		Complete(r)
}

// Reconcile begins or withdraws a replacement, and reports how all stand.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.Status.UUID == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if inUse, err := r.inUse(ctx, cluster); !inUse {
		return reconcile.Result{}, err
	}
	// The cluster's Ready tells if the backend cannot be read, and the observer wakes this controller when it can.
	state := r.Observer.LastGood(cluster)
	if state == nil {
		return reconcile.Result{}, nil
	}
	p, err := r.decide(ctx, r.Client, cluster, state)
	if err == nil && len(p.create)+len(p.withdraw) > 0 {
		// A stale cache could hide a replacement under way, or a worker that is back.
		if state, err = r.Observer.Read(ctx, cluster, observer.Nodes); err == nil {
			p, err = r.decide(ctx, r.Live, cluster, state)
		}
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
	err = errors.Join(r.act(ctx, cluster, p), r.askForSpare(ctx, cluster, p.sparePod(r.Image, r.PullSecrets)))
	report(cluster, p)
	if len(p.replacements) > 0 {
		r.Observer.Await(cluster, "replace/"+cluster.Status.UUID, observer.Nodes, time.Time{})
		writer.RequeueAfter(r.Timing.Retry)
	}
	return writer.Finish(ctx, err)
}

// inUse spares the clusters without replacement the rest of the work.
func (r *Reconciler) inUse(ctx context.Context, cluster *v1alpha1.StorageCluster) (bool, error) {
	var nodeSets v1alpha1.StorageNodeSetList
	if err := r.Client.List(ctx, &nodeSets, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return false, fmt.Errorf("listing StorageNodeSets: %w", err)
	}
	return meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionWorkersReplaced) != nil ||
		slices.ContainsFunc(nodeSets.Items, func(set v1alpha1.StorageNodeSet) bool { return set.Spec.Replacement != nil }), nil
}

func (r *Reconciler) decide(ctx context.Context, from client.Reader, cluster *v1alpha1.StorageCluster, state *storage.State) (plan, error) {
	in := inputs{cluster: cluster.Name, created: cluster.CreationTimestamp, state: state}
	// Of the finished operations, only earlier replacements matter.
	var unfinished, own v1alpha1.StorageNodeOpsList
	inNamespace := client.InNamespace(cluster.Namespace)
	if err := cmp.Or(
		from.List(
			ctx,
			&unfinished,
			inNamespace,
			kinds.Unfinished,
		),
		from.List(ctx, &own, inNamespace, client.HasLabels{v1alpha1.LabelReplacement}),
	); err != nil {
		return plan{}, fmt.Errorf("listing node operations: %w", err)
	}
	isOwn := func(op v1alpha1.StorageNodeOps) bool {
		return metav1.HasLabel(op.ObjectMeta, v1alpha1.LabelReplacement)
	}
	in.ops = slices.Concat(own.Items, slices.DeleteFunc(unfinished.Items, isOwn))
	var err error
	if in.inventory, err = topology.ReadNodeInventory(ctx, from, cluster.Namespace); err != nil {
		return plan{}, err
	}
	if in.workers, err = topology.ReadWorkers(ctx, from); err != nil {
		return plan{}, err
	}
	return in.plan(), nil
}

func (r *Reconciler) act(ctx context.Context, cluster *v1alpha1.StorageCluster, p plan) error {
	for _, op := range p.withdraw {
		err := r.Client.Delete(ctx, op, client.Preconditions{UID: &op.UID, ResourceVersion: &op.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("withdrawing %s: %w", op.Name, err)
		}
		log.FromContext(ctx).Info("Withdrew a replacement that is not under way", "operation", op.Name)
	}
	for _, op := range p.create {
		if err := r.Client.Create(ctx, op); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating %s: %w", op.Name, err)
		}
		message := fmt.Sprintf("StorageNodeOps/%s begins, because %s", op.Name, op.Annotations[v1alpha1.AnnotationCause])
		log.FromContext(ctx).Info("Began a replacement", "message", message)
		r.Events.EmitAbout(status.Event{Reason: v1alpha1.EventReplacementStarted, Message: message}, cluster, op)
	}
	return nil
}

// askForSpare keeps the one pod that is wanted, or none.
func (r *Reconciler) askForSpare(ctx context.Context, cluster *v1alpha1.StorageCluster, want *corev1.Pod) error {
	var pods corev1.PodList
	if err := r.Client.List(
		ctx,
		&pods,
		client.InNamespace(cluster.Namespace),
		client.MatchingLabels(manifest.SpareLabels(cluster.Name)),
	); err != nil {
		return fmt.Errorf("listing the pods that ask for a spare: %w", err)
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		if want != nil && pod.Name == want.Name && !ended && cmp.Or(want.Spec.NodeName, pod.Spec.NodeName) == pod.Spec.NodeName {
			want = nil
		} else if err := r.Client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting pod %s: %w", pod.Name, err)
		}
	}
	if want == nil {
		return nil
	}
	if err := r.Client.Create(ctx, want); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating pod %s, which asks for a spare: %w", want.Name, err)
	}
	return nil
}

func report(cluster *v1alpha1.StorageCluster, p plan) {
	cluster.Status.Replacements = p.replacements
	if !p.configured && len(p.replacements) == 0 {
		meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionWorkersReplaced)
		return
	}
	reason, messages := v1alpha1.ReasonReplaced, []string{}
	for _, replacement := range p.replacements {
		reason, messages = v1alpha1.ReasonReplacing, append(messages, replacement.Worker+": "+replacement.Message)
	}
	status.SetCondition(cluster, v1alpha1.ConditionWorkersReplaced, len(messages) == 0, reason, prose.Join(messages, " | "))
}
