// Package kinds is the registry of operation kinds: resources that ask for one action, once. The safety budget, the metrics and the
// plugin range over All, so a new kind needs no change there. Of Ballast, this package imports only the API.
package kinds

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// All lists every kind of operation.
var All = []*Kind{NodeOps, ClusterOps}

// Operation is an object of one of the kinds.
type Operation interface {
	client.Object
	Standard() *v1alpha1.StandardStatus
	Ops() *v1alpha1.OpsStatus
	Action() string
	TargetName() string
	DeadlineSeconds() *int64
}

// Target is an object that operations act on, one at a time.
type Target interface {
	client.Object
	ActiveOps() *string
	Fulfilled() *[]v1alpha1.FulfilledRequest
}

// Kind describes one kind of operation.
type Kind struct {
	Name string
	// Aliases are the words for the kind on the plugin's command line, the canonical one first.
	Aliases   []string
	Finalizer string
	// Object and List are empty values of the kind's types. They are copied, and never changed.
	Object Operation
	List   client.ObjectList
	// TargetList is the same for the objects that the kind locks. TargetNoun is what messages call one.
	TargetList client.ObjectList
	TargetNoun string
	// Actions are keyed by spec.action.
	Actions map[string]Action
	// Summarize describes an operation for people.
	Summarize func(Operation) Summary
}

// Action names the steps of one action, in order. The names are stored in status.step, so they must never change.
type Action struct {
	Steps []string
	// Undo restores service when the operation is cancelled or fails.
	Undo []string
	// Takeover, if set, is a step before the first that only an operation begun by simplyblock's operator enters.
	Takeover string
}

// Summary is how the plugin lists an operation.
type Summary struct {
	// Cluster is the name of the StorageCluster, or empty while that is unknown.
	Cluster string
	// What is the action with its subject, such as "restart worker-1".
	What string
	// Done is the share of the work that is done, from 0 to 1.
	Done float64
}

// Of returns the kind of an operation. It panics on one that is missing from All.
func Of(op Operation) *Kind {
	for _, kind := range All {
		if reflect.TypeOf(kind.Object) == reflect.TypeOf(op) {
			return kind
		}
	}
	panic(fmt.Sprintf("%T is missing from kinds.All", op))
}

// Holder returns the identity under which the operation stands in the safety budget.
func Holder(op Operation) v1alpha1.Holder {
	return v1alpha1.Holder{Kind: Of(op).Name, Name: op.GetName(), UID: op.GetUID()}
}

// New returns an empty operation of the kind.
func (k *Kind) New() Operation {
	op, _ := k.Object.DeepCopyObject().(Operation)
	return op
}

// Operations lists the operations of the kind.
func (k *Kind) Operations(ctx context.Context, from client.Reader, options ...client.ListOption) ([]Operation, error) {
	return list[Operation](ctx, from, k.List, k.Name, options)
}

// Targets lists the objects that the kind can lock.
func (k *Kind) Targets(ctx context.Context, from client.Reader, options ...client.ListOption) ([]Target, error) {
	return list[Target](ctx, from, k.TargetList, "storage "+k.TargetNoun+"s", options)
}

// List lists the operations of all kinds. After an error it holds those that could be read.
func List(ctx context.Context, from client.Reader, options ...client.ListOption) ([]Operation, error) {
	var all []Operation
	var errs []error
	for _, kind := range All {
		ops, err := kind.Operations(ctx, from, options...)
		all, errs = append(all, ops...), append(errs, err)
	}
	return all, cmp.Or(errs...)
}

func list[T any](ctx context.Context, from client.Reader, empty client.ObjectList, what string, options []client.ListOption) ([]T, error) {
	objects, _ := empty.DeepCopyObject().(client.ObjectList)
	if err := from.List(ctx, objects, options...); err != nil {
		return nil, fmt.Errorf("listing %s: %w", what, err)
	}
	var items []T
	err := meta.EachListItem(objects, func(obj runtime.Object) error {
		item, _ := obj.(T)
		items = append(items, item)
		return nil
	})
	return items, err
}

// share returns how much of the action is done, given the step under way and the part of it that is done. An unknown step counts as
// the first.
func (a Action) share(step string, part float64) float64 {
	return (float64(max(slices.Index(a.Steps, step), 0)) + part) / float64(max(len(a.Steps), 1))
}
