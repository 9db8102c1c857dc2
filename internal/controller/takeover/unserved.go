// Package takeover reports the objects of simplyblock's operator that Ballast does not act on.
package takeover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/metrics"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=replicationops,verbs=list
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=pools;snapshotreplications,verbs=list;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=replicationpairs;replicationpolicies;replicationslots,verbs=list;patch

const remedy = "delete them, or go back to simplyblock's operator"

var (
	unservedKinds = []string{
		"ReplicationOps", "ReplicationPair", "ReplicationPolicy", "ReplicationSlot",
		// Releases up to 26.2.8 have these.
		"Pool", "SnapshotReplication",
	}

	unservedObjects = promauto.With(ctrlmetrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "ballast_unserved_objects", Help: "Objects of kinds that only simplyblock's operator serves.",
	}, []string{metrics.LabelNamespace, "kind"})
)

type group struct{ namespace, kind string }

// Reconciler polls, because a watch on a kind whose CRD is missing, or goes away, fails for ever.
type Reconciler struct {
	deps.Env

	warned sets.Set[types.UID]
	shown  map[group]int
}

// SetupWithManager has the leader poll for such objects.
func (r *Reconciler) SetupWithManager(m ctrl.Manager) error {
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		go stopInheritedJobs(ctx, r.Env)
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := r.reportAll(ctx); err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) {
				m.GetLogger().Error(err, "Could not report the kinds that Ballast does not serve")
			}
		}, r.Timing.IdlePoll)
		return nil
	}))
}

func (r *Reconciler) reportAll(ctx context.Context) error {
	counts, seen := map[group]int{}, sets.New[types.UID]()
	var errs []error
	for _, kind := range unservedKinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err := r.Live.List(ctx, &list); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("listing %s objects: %w", kind, err)
		}
		for i := range list.Items {
			obj := &list.Items[i]
			obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
			counts[group{obj.Namespace, kind}]++
			seen.Insert(obj.UID)
			errs = append(errs, r.reportOne(ctx, obj))
		}
	}
	r.warned = seen
	r.export(counts)
	return errors.Join(append(errs, r.markClusters(ctx, counts))...)
}

// reportOne warns of an object once, and lets it go when it is deleted.
func (r *Reconciler) reportOne(ctx context.Context, obj *metav1.PartialObjectMetadata) error {
	if !r.warned.Has(obj.UID) {
		log.FromContext(ctx).Info("Found an object that Ballast does not serve", "kind", obj.Kind, "object",
			client.ObjectKeyFromObject(obj))
		r.Events.Emit(status.Event{Warning: true, Reason: v1alpha1.ReasonKindNotServed, Message: fmt.Sprintf(
			"Ballast does not serve %s: neither editing nor deleting this object changes anything in the backend", obj.Kind)}, obj)
	}
	if obj.DeletionTimestamp == nil {
		return nil
	}
	return status.SetFinalizer(ctx, r.Client, obj, v1alpha1.GroupVersion.Group+"/"+strings.ToLower(obj.Kind)+"-finalizer", false)
}

func (r *Reconciler) export(counts map[group]int) {
	for g := range r.shown {
		if counts[g] == 0 {
			unservedObjects.DeleteLabelValues(g.namespace, g.kind)
		}
	}
	for g, count := range counts {
		unservedObjects.WithLabelValues(g.namespace, g.kind).Set(float64(count))
	}
	r.shown = counts
}

func (r *Reconciler) markClusters(ctx context.Context, counts map[group]int) error {
	var clusters v1alpha1.StorageClusterList
	errs := []error{r.Client.List(ctx, &clusters)}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		var found []string
		for g, count := range counts {
			if g.namespace == cluster.Namespace {
				found = append(found, fmt.Sprintf("%s (%d)", g.kind, count))
			}
		}
		writer := status.NewWriter(r.StatusConfig(), cluster, status.Shared)
		slices.Sort(found)
		if len(found) == 0 {
			meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionKindsServed)
		} else {
			status.SetCondition(cluster, v1alpha1.ConditionKindsServed, false, v1alpha1.ReasonKindNotServed,
				"nothing acts on these objects in this namespace: "+strings.Join(found, ", ")+"; "+remedy)
		}
		errs = append(errs, client.IgnoreNotFound(writer.Save(ctx)))
	}
	return errors.Join(errs...)
}
