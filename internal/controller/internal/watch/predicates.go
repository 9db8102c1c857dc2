// Package watch holds the predicates and mappers that decide which changes wake a controller.
package watch

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/topology"
)

// Updates passes every creation and deletion, and the updates for which matters returns true.
func Updates[T client.Object](matters func(before, after T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, wasT := e.ObjectOld.(T)
		after, isT := e.ObjectNew.(T)
		return wasT && isT && matters(before, after)
	}}
}

// OnChangeOf passes creations, deletions, and the updates that change one aspect of an object.
func OnChangeOf[T client.Object, A any](aspect func(T) A) builder.Predicates {
	return builder.WithPredicates(Updates(func(before, after T) bool {
		return !reflect.DeepEqual(aspect(before), aspect(after))
	}))
}

// ClusterIdentified passes only the update in which a cluster learns its UUID.
func ClusterIdentified() predicate.Predicate {
	return Updates(func(before, after *v1alpha1.StorageCluster) bool { return before.Status.UUID != after.Status.UUID })
}

// WorkerChanges leaves out a worker's heartbeats.
func WorkerChanges() predicate.Predicate {
	return Updates(func(before, after *corev1.Node) bool {
		return !maps.Equal(before.Labels, after.Labels) || topology.WorkerIP(before) != topology.WorkerIP(after) ||
			before.Spec.Unschedulable != after.Spec.Unschedulable ||
			before.Annotations[v1alpha1.AnnotationAgentConfig] != after.Annotations[v1alpha1.AnnotationAgentConfig]
	})
}

// ClusterChanges leaves out what a StorageCluster's status only mirrors from the backend.
func ClusterChanges() predicate.Predicate {
	return Updates(func(before, after *v1alpha1.StorageCluster) bool {
		return before.Generation != after.Generation || before.Status.UUID != after.Status.UUID ||
			(before.Status.Activation == nil) != (after.Status.Activation == nil)
	})
}

// Labelled passes the objects that have a label with that value.
func Labelled(key, value string) predicate.Predicate {
	return predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetLabels()[key] == value })
}

// SpecChanges leaves out changes of status.
func SpecChanges() predicate.Predicate { return predicate.GenerationChangedPredicate{} }

// AgentUpdateChanges leaves out the changes of a set that are not about replacing an agent.
func AgentUpdateChanges() predicate.Predicate {
	return Updates(func(before, after *v1alpha1.StorageNodeSet) bool {
		return !equality.Semantic.DeepEqual(before.Status.AgentUpdate, after.Status.AgentUpdate)
	})
}

// RelocationChanges leaves out the progress of operations, but for what topology.ReadRelocations would show.
func RelocationChanges() predicate.Predicate {
	return Updates(func(before, after *v1alpha1.StorageNodeOps) bool {
		return topology.Relocating(before) != topology.Relocating(after) || topology.Relocating(after) && before.Generation != after.Generation
	})
}
