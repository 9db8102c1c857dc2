// Package probe measures each storage node's write latency, with Jobs that run fio on a volume
// kept for that purpose.
package probe

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodes/status;storagenodes/finalizers;storagenodesets/status,verbs=update

// Backend keeps the benchmark volumes.
type Backend interface {
	CreatePlainPool(ctx context.Context, cluster, name string) error
	DeletePool(ctx context.Context, cluster, pool string) error
	CreateVolume(ctx context.Context, cluster, pool, node, name, fabric string, size int64) error
	DeleteVolume(ctx context.Context, cluster, pool, volume string) error
	Paths(ctx context.Context, cluster string, volume storage.Volume) ([]storage.Path, error)
}

// Reconciler probes the nodes of each cluster that has latencyBenchmarkEnabled.
type Reconciler struct {
	deps.Env

	Backend Backend
	// Image holds Ballast and fio.
	Image string
	// Pause separates the samples of a baseline.
	Pause time.Duration
	// Metrics gets the latency gauges.
	Metrics prometheus.Registerer

	// retryAt holds, by UUID, the nodes whose probe could not be started. It only spaces the attempts.
	retryAt map[string]time.Time
	gauges  *gauges
}

// SetupWithManager registers the controller and its gauges.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) (err error) {
	r.retryAt = map[string]time.Time{}
	if r.gauges, err = registerGauges(r.Metrics); err != nil {
		return err
	}
	labelled := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		uid := obj.GetLabels()[v1alpha1.LabelProbeOf]
		if uid == "" {
			return nil
		}
		return r.clusters(ctx, obj, func(c *v1alpha1.StorageCluster) bool { return string(c.UID) == uid })
	})
	return ctrl.NewControllerManagedBy(manager).Named("probe").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageCluster{}).
		Watches(&batchv1.Job{}, labelled).
		Watches(&corev1.Pod{}, labelled).
		Watches(&v1alpha1.StorageNode{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, node client.Object) []reconcile.Request {
			return r.clusters(ctx, node, probingStarted)
		})).
		WatchesRawSource(r.Observer.Source(observer.TheCluster)).
		Complete(r)
}

func (r *Reconciler) clusters(ctx context.Context, obj client.Object, match func(*v1alpha1.StorageCluster) bool) []reconcile.Request {
	return watch.Requests(ctx, r.Client, &v1alpha1.StorageClusterList{}, obj.GetNamespace(), match)
}

// probingStarted reports whether the cluster may have anything to clean up. Its condition is saved before the first
// volume is created, and removed after the last has gone.
func probingStarted(cluster *v1alpha1.StorageCluster) bool {
	return meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionLatencyProbes) != nil
}

// probingWanted reports whether the spec asks for probes. It is false for a cluster that is being destroyed, which the
// benchmark pool would prevent.
func probingWanted(cluster *v1alpha1.StorageCluster) bool {
	settings := cluster.Spec.VolumeAutoPlacement
	toBeDestroyed := cluster.DeletionTimestamp != nil && cluster.Spec.DeletionPolicy == v1alpha1.DeletionDelete
	return settings != nil && ptr.Deref(settings.LatencyBenchmarkEnabled, false) && !toBeDestroyed
}

// Reconcile takes each node's probe one step further, or cleans up after probes were switched off.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1alpha1.StorageCluster{}
	err := r.Client.Get(ctx, request.NamespacedName, cluster)
	if apierrors.IsNotFound(err) {
		r.gauges.show(request.NamespacedName, "", nil)
	}
	hasWork := probingWanted(cluster) || probingStarted(cluster)
	if err != nil || cluster.Status.UUID == "" || !hasWork {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s, err := r.gather(ctx, cluster)
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case !probingWanted(cluster):
		err = s.switchOff(status.WithStep(ctx, "switch-off"))
	case !probingStarted(cluster):
		s.mark(false, v1alpha1.ReasonProgressing, "starting")
	case cluster.DeletionTimestamp == nil:
		err = s.probeAll(status.WithStep(ctx, "probe"))
	}
	r.gauges.show(request.NamespacedName, cluster.Status.UUID, s.nodes)
	return s.writer.Finish(ctx, err)
}
