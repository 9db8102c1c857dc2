package kube

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// tick is how often Follow calls check when nothing changes.
	tick = 500 * time.Millisecond
	// slowestRequest is how long the API server may keep silent before it counts as unreachable.
	slowestRequest = 15 * time.Second
)

// unreachable words the failure of a request, if there was one.
func unreachable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot reach the API server: %w", err)
}

// Follow keeps obj, which must have been read or written, up to date. It calls check after each
// change and twice a second, until check is done or obj is gone. It outlasts a restart of the API
// server, as happens in an upgrade, and meanwhile tells check why the server is away.
func (c *Client) Follow(ctx context.Context, obj client.Object, check func(gone bool, away error) (done bool, err error)) error {
	w := &objectWatch{client: c, obj: obj.DeepCopyObject().(client.Object), changes: make(chan client.Object), requests: make(chan error)}
	watchCtx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { w.run(watchCtx) })

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var gone bool
	var requestErr error
	for {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if apierrors.IsForbidden(requestErr) || apierrors.IsUnauthorized(requestErr) {
			return fmt.Errorf("following %s: %w", c.Ref(obj), requestErr)
		}
		if done, err := check(gone, unreachable(requestErr)); done || gone || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case requestErr = <-w.requests:
		case newer, open := <-w.changes:
			gone = !open
			if open {
				reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(newer).Elem())
			}
		}
	}
}

// objectWatch watches one object. A new object of the same name counts as its deletion.
type objectWatch struct {
	client *Client
	obj    client.Object
	// changes gets each version of the object, and is closed once the object is gone.
	changes chan client.Object
	// requests gets the result of each list or watch request, which client-go retries by itself.
	requests chan error
}

func (w *objectWatch) run(ctx context.Context) {
	defer close(w.changes)
	alreadyGone := func(store cache.Store) (bool, error) { return len(store.List()) == 0, nil }
	forward := func(event watch.Event) (gone bool, err error) {
		newer, ok := event.Object.(client.Object)
		if !ok || newer.GetUID() != w.obj.GetUID() {
			return true, nil
		}
		send(ctx, w.changes, newer.DeepCopyObject().(client.Object))
		return event.Type == watch.Deleted, nil
	}
	source := &cache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}
	_, _ = watchtools.UntilWithSync(ctx, source, w.obj, alreadyGone, forward) // It fails only when ctx ends.
}

func (w *objectWatch) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// The informer would accept a cached list, which can lack an object that was just created.
	options.ResourceVersion = ""
	requestCtx, cancel := context.WithTimeout(ctx, slowestRequest)
	defer cancel()
	list := w.client.listOf(w.obj)
	err := w.client.List(requestCtx, list, w.byName(options))
	send(ctx, w.requests, err)
	return list, err
}

func (w *objectWatch) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	changes, err := w.client.Watch(ctx, w.client.listOf(w.obj), w.byName(options))
	// A server without streaming lists calls that request invalid, and client-go then lists instead.
	if !apierrors.IsInvalid(err) {
		send(ctx, w.requests, err)
	}
	return changes, err
}

func (w *objectWatch) byName(options metav1.ListOptions) *client.ListOptions {
	return &client.ListOptions{
		Namespace:     w.obj.GetNamespace(),
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, w.obj.GetName()),
		Raw:           &options,
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

func (c *Client) listOf(obj client.Object) client.ObjectList {
	kind := c.Kind(obj)
	list, _ := c.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List")) // Every kind has one.
	return list.(client.ObjectList)
}
