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
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/metrics"
	"github.com/ballast-storage/ballast/internal/operation"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupimports;replicationops,verbs=list
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=pools;snapshotreplications,verbs=list;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=replicationpairs;replicationpolicies;replicationslots,verbs=list;patch

const remedy = "delete them, or go back to simplyblock's operator"

var (
	unservedKinds = []string{
		"BackupImport", "ReplicationOps", "ReplicationPair", "ReplicationPolicy", "ReplicationSlot",
		// Releases up to 26.2.8 have these.
		"Pool", "SnapshotReplication",
	}

	unservedObjects = promauto.With(ctrlmetrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "ballast_unserved_objects", Help: "Objects of kinds that only simplyblock's operator serves.",
	}, []string{metrics.LabelNamespace, "kind"})
)

type group struct{ namespace, kind string }

// census polls, because a watch on a kind whose CRD is missing, or goes away, fails for ever.
type census struct {
	operation.Env

	warned sets.Set[types.UID]
	shown  map[group]int
}

// SetUp has the leader look for such objects.
func SetUp(m ctrl.Manager, env operation.Env) error {
	c := &census{Env: env}
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		go stopInheritedJobs(ctx, env)
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := c.take(ctx); err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) {
				m.GetLogger().Error(err, "Could not report the kinds that Ballast does not serve")
			}
		}, env.Timing.IdlePoll)
		return nil
	}))
}

func (c *census) take(ctx context.Context) error {
	counts, seen := map[group]int{}, sets.New[types.UID]()
	var errs []error
	for _, kind := range unservedKinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err := c.Live.List(ctx, &list); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("listing %s objects: %w", kind, err)
		}
		for i := range list.Items {
			obj := &list.Items[i]
			obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
			counts[group{obj.Namespace, kind}]++
			seen.Insert(obj.UID)
			errs = append(errs, c.attend(ctx, obj))
		}
	}
	c.warned = seen
	c.export(counts)
	return errors.Join(append(errs, c.markClusters(ctx, counts))...)
}

// attend warns of an object once, and lets it go when it is deleted.
func (c *census) attend(ctx context.Context, obj *metav1.PartialObjectMetadata) error {
	if !c.warned.Has(obj.UID) {
		c.Events.Emit(operation.Event{Warning: true, Reason: v1alpha1.ReasonKindNotServed, Message: fmt.Sprintf(
			"Ballast does not serve %s: neither editing nor deleting this object changes anything in the backend", obj.Kind)}, obj)
	}
	if obj.DeletionTimestamp == nil {
		return nil
	}
	return operation.SetFinalizer(ctx, c.Client, obj, v1alpha1.GroupVersion.Group+"/"+strings.ToLower(obj.Kind)+"-finalizer", false)
}

func (c *census) export(counts map[group]int) {
	for g := range c.shown {
		if counts[g] == 0 {
			unservedObjects.DeleteLabelValues(g.namespace, g.kind)
		}
	}
	for g, count := range counts {
		unservedObjects.WithLabelValues(g.namespace, g.kind).Set(float64(count))
	}
	c.shown = counts
}

func (c *census) markClusters(ctx context.Context, counts map[group]int) error {
	var clusters v1alpha1.StorageClusterList
	errs := []error{c.Client.List(ctx, &clusters)}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		var found []string
		for g, count := range counts {
			if g.namespace == cluster.Namespace {
				found = append(found, fmt.Sprintf("%s (%d)", g.kind, count))
			}
		}
		before := cluster.DeepCopy()
		if slices.Sort(found); len(found) == 0 {
			meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionKindsServed)
		} else {
			operation.MarkAspect(cluster, v1alpha1.ConditionKindsServed, false, v1alpha1.ReasonKindNotServed,
				"nothing acts on these objects in this namespace: "+strings.Join(found, ", ")+"; "+remedy)
		}
		errs = append(errs, client.IgnoreNotFound(operation.SaveStatus(ctx, c.Client, cluster, before)))
	}
	return errors.Join(errs...)
}
