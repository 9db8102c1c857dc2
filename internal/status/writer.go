package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storageclusters/status,verbs=patch

// Config is what all Writers share.
type Config struct {
	Client client.Client
	Events Events
	// Retry is the pause before the next attempt, after an error that asks for one.
	Retry time.Duration
}

// Option changes what a Writer does.
type Option int

const (
	// Announce emits an event when the object becomes Ready, or its reason turns into one that needs attention.
	Announce Option = iota
	// Shared is for a controller that owns some fields of another controller's object. Finish leaves Ready alone.
	Shared
	// Patch is Shared without the optimistic lock, for fields of a StorageCluster that have one writer and on which no safety decision
	// rests. A change of conditions still takes the lock, because a merge patch replaces the whole list.
	Patch
)

// Writer writes the status of one object during one reconcile. The controller changes the object in memory; the Writer remembers it
// as it is stored, and writes only if it differs.
type Writer[T Object] struct {
	config     Config
	options    []Option
	obj, saved T
	events     []queuedEvent
	requeue    time.Duration
}

type queuedEvent struct {
	event Event
	also  []runtime.Object
}

// NewWriter must be called before the object is changed.
func NewWriter[T Object](config Config, obj T, options ...Option) *Writer[T] {
	return &Writer[T]{config: config, options: options, obj: obj, saved: deepCopy(obj)}
}

// Saved returns the object as it was read or last saved. Do not change it.
func (w *Writer[T]) Saved() T { return w.saved }

// Event queues an event on the object, and on any others given. It is emitted once the status that it tells of has been saved, so a
// reconcile that loses the optimistic lock emits nothing.
func (w *Writer[T]) Event(event Event, also ...runtime.Object) {
	w.events = append(w.events, queuedEvent{event, also})
}

// RequeueAfter asks for another reconcile. The earliest request wins; zero or less asks for nothing.
func (w *Writer[T]) RequeueAfter(pause time.Duration) {
	if pause > 0 && (w.requeue == 0 || pause < w.requeue) {
		w.requeue = pause
	}
}

// Save writes the status if it has changed, and then emits the queued events and logs. Pointers into the object stay valid.
func (w *Writer[T]) Save(ctx context.Context) error {
	if !equality.Semantic.DeepEqual(w.obj, w.saved) {
		if err := w.write(ctx); err != nil {
			return fmt.Errorf("saving the status of %s: %w", w.obj.GetName(), err)
		}
		logChange(ctx, w.saved, w.obj)
		if w.has(Announce) {
			announce(w.config.Events, w.saved, w.obj)
		}
		w.saved = deepCopy(w.obj)
	}
	for _, queued := range w.events {
		log.FromContext(ctx).Info("Emitted an event", "object", w.obj.GetName(), "reason", queued.event.Reason, "message", queued.event.Message)
		w.config.Events.Emit(queued.event, append([]runtime.Object{w.obj}, queued.also...)...)
	}
	w.events = nil
	return nil
}

func (w *Writer[T]) write(ctx context.Context) error {
	written := deepCopy(w.obj)
	if w.has(Patch) && equality.Semantic.DeepEqual(w.obj.Standard(), w.saved.Standard()) {
		// The object keeps its resource version, since it lacks what others may have written meanwhile.
		return w.config.Client.Status().Patch(ctx, written, client.MergeFrom(w.saved))
	}
	if err := w.config.Client.Status().Update(ctx, written); err != nil {
		return err
	}
	w.obj.SetResourceVersion(written.GetResourceVersion())
	return nil
}

// SetFinalizer adds or removes a finalizer. Unsaved changes of the status are kept for the next Save.
func (w *Writer[T]) SetFinalizer(ctx context.Context, finalizer string, present bool) error {
	patched := deepCopy(w.saved)
	if err := SetFinalizer(ctx, w.config.Client, patched, finalizer, present); err != nil {
		return err
	}
	for _, obj := range []T{w.obj, w.saved} {
		obj.SetFinalizers(patched.GetFinalizers())
		obj.SetResourceVersion(patched.GetResourceVersion())
	}
	return nil
}

// Finish ends the reconcile with the outcome of its work. It derives the conditions from err, saves, and picks the requeue. For nil it
// leaves the conditions as the work has set them, usually with MarkReady. An error that the status does not fully explain goes to the
// work queue, which logs it and backs off.
func (w *Writer[T]) Finish(ctx context.Context, err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) {
		return Result(0, err) // The work rested on a stale object.
	}
	if err != nil {
		err = w.report(err)
	}
	if saveErr := w.Save(ctx); saveErr != nil {
		return Result(0, client.IgnoreNotFound(saveErr))
	}
	return Result(w.requeue, err)
}

// Postpone ends the reconcile without a write, and asks for another within the pause. It refuses while an event waits for that write.
func (w *Writer[T]) Postpone(pause time.Duration) (result reconcile.Result, ok bool) {
	if len(w.events) > 0 {
		return result, false
	}
	w.RequeueAfter(pause)
	return reconcile.Result{RequeueAfter: w.requeue}, true
}

// Finalize is Finish for an object that is being deleted. If err is nil, it removes the finalizer instead of saving.
func (w *Writer[T]) Finalize(ctx context.Context, finalizer string, err error) (reconcile.Result, error) {
	if err != nil {
		return w.Finish(ctx, err)
	}
	return Result(0, w.SetFinalizer(ctx, finalizer, false))
}

// report puts err into the conditions, and returns it unless it is an expected state.
func (w *Writer[T]) report(err error) error {
	ownsReady := !w.has(Shared) && !w.has(Patch)
	e, expected := errors.AsType[*Error](err)
	if !expected && !ownsReady {
		return err
	}
	if !expected {
		e, expected = explain(err, w.obj.GetNamespace())
	}
	// A passing error says nothing about a stall, so it leaves one standing.
	stalled := meta.IsStatusConditionTrue(w.obj.Standard().Conditions, v1alpha1.ConditionStalled)
	if ownsReady && (expected || !stalled) {
		Mark(w.obj, e)
	}
	if e.Retry {
		w.RequeueAfter(w.config.Retry)
	}
	if !expected {
		return err
	}
	return nil
}

// explain describes any other error. Only two answers of the API server have a known remedy.
func explain(err error, namespace string) (e *Error, known bool) {
	switch {
	case apierrors.IsForbidden(err):
		const format = "%v; if Ballast lacks a permission and namespace %s holds a StorageCluster, " +
			"add it to clusterNamespaces in the values of Ballast's chart"
		return Stalled(v1alpha1.ReasonForbidden, format, err, namespace).Retried(), true
	case apierrors.IsInvalid(err):
		return Stalled(v1alpha1.ReasonInvalidSpec, "%v", err).Retried(), true // An admission policy answers so too, and may change.
	}
	return Progressing("%v", err), false
}

func (w *Writer[T]) has(option Option) bool { return slices.Contains(w.options, option) }

func deepCopy[T Object](obj T) T {
	copied, _ := obj.DeepCopyObject().(T)
	return copied
}
