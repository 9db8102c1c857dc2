// Package machines reads the machines that Cluster API and Karpenter keep behind the workers. It imports neither, and asks for their
// kinds only if some worker bears their marks, so Ballast needs neither's CRDs.
package machines

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=list;patch

const (
	annotationNamespace = "cluster.x-k8s.io/cluster-namespace"
	// keyClusterName is an annotation of Nodes, and a label of Machines.
	keyClusterName = "cluster.x-k8s.io/cluster-name"

	preDrainHook     = "pre-drain.delete.hook.machine.cluster.x-k8s.io/ballast"
	preTerminateHook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/ballast"
)

// Hooks are the values of Ballast's two lifecycle hooks. An empty one is absent.
type Hooks struct{ PreDrain, PreTerminate string }

// Machine is one of Cluster API's.
type Machine struct {
	// Worker is the name of its Node, or empty.
	Worker   string
	Deleting bool
	// Drained means that only hooks keep the machine from being destroyed.
	Drained bool
	Hooks   Hooks

	object *unstructured.Unstructured
}

// status holds what Ballast reads of a Machine or a NodeClaim.
type status struct {
	Status struct {
		NodeRef    corev1.LocalObjectReference `json:"nodeRef"`
		NodeName   string                      `json:"nodeName"`
		Conditions []metav1.Condition          `json:"conditions"`
	} `json:"status"`
}

// OfClusterAPI reports whether a worker is a Machine's.
func OfClusterAPI(worker *corev1.Node) bool { return worker.Annotations[keyClusterName] != "" }

// ListMachines returns those of the workers' cluster. A management cluster holds other clusters' too.
func ListMachines(ctx context.Context, from client.Client, workers map[string]*corev1.Node) ([]Machine, error) {
	var all []Machine
	listed := sets.New[client.ObjectKey]()
	for _, name := range slices.Sorted(maps.Keys(workers)) {
		annotations := workers[name].Annotations
		cluster := client.ObjectKey{Namespace: annotations[annotationNamespace], Name: annotations[keyClusterName]}
		if cluster.Name == "" || cluster.Namespace == "" || listed.Has(cluster) {
			continue
		}
		listed.Insert(cluster)
		err := each(ctx, from, schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Machine"}, func(obj *unstructured.Unstructured, s status) {
			all = append(all, newMachine(obj, s))
		}, client.InNamespace(cluster.Namespace), client.MatchingLabels{keyClusterName: cluster.Name})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func newMachine(obj *unstructured.Unstructured, s status) Machine {
	// API version v1beta2 has the first condition, and v1beta1 the second.
	drained := slices.ContainsFunc(s.Status.Conditions, func(c metav1.Condition) bool {
		return c.Type == "Deleting" && c.Reason == "WaitingForPreTerminateHook" ||
			c.Type == "PreTerminateDeleteHookSucceeded" && c.Status == metav1.ConditionFalse
	})
	return Machine{
		Worker: s.Status.NodeRef.Name, Deleting: obj.GetDeletionTimestamp() != nil, Drained: drained, object: obj,
		Hooks: Hooks{obj.GetAnnotations()[preDrainHook], obj.GetAnnotations()[preTerminateHook]},
	}
}

// SetHooks writes the hooks if they differ. It fails if the Machine has changed since it was read.
func (m Machine) SetHooks(ctx context.Context, to client.Writer, hooks Hooks) error {
	if hooks == m.Hooks {
		return nil
	}
	changed := m.object.DeepCopy()
	annotations := labels.Merge(changed.GetAnnotations(), labels.Set{preDrainHook: hooks.PreDrain, preTerminateHook: hooks.PreTerminate})
	maps.DeleteFunc(annotations, func(key, value string) bool { return value == "" && (key == preDrainHook || key == preTerminateHook) })
	changed.SetAnnotations(annotations)
	err := to.Patch(ctx, changed, client.MergeFromWithOptions(m.object, client.MergeFromWithOptimisticLock{}))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("setting the hooks of Machine %s: %w", m.object.GetName(), err)
	}
	return nil
}

// each lists a kind in the version that the API server prefers.
func each(
	ctx context.Context,
	from client.Client,
	kind schema.GroupKind,
	visit func(*unstructured.Unstructured, status),
	options ...client.ListOption,
) error {
	mapping, err := from.RESTMapper().RESTMapping(kind)
	if err != nil {
		return fmt.Errorf("looking for kind %s: %w", kind, err)
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := from.List(ctx, &list, options...); err != nil {
		return fmt.Errorf("listing %ss: %w", kind.Kind, err)
	}
	for i := range list.Items {
		var s status
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[i].Object, &s); err != nil {
			return fmt.Errorf("reading %s %s: %w", kind.Kind, list.Items[i].GetName(), err)
		}
		visit(&list.Items[i], s)
	}
	return nil
}
