package kube

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// tick is how often Follow looks without a change, and how soon it connects again.
	tick = 500 * time.Millisecond
	// slowestRequest is how long the API server may keep silent before it counts as away.
	slowestRequest = 15 * time.Second
)

var errWatchEnded = errors.New("the watch has ended")

// unreachable words the failure of a request, if there was one.
func unreachable(err error) error {
	if err == nil || errors.Is(err, errWatchEnded) {
		return nil
	}
	return fmt.Errorf("cannot reach the API server: %w", err)
}

// Follow keeps obj, which must have been read or written, up to date. It calls look after each
// change and twice a second, until that is done or obj is gone. It outlasts a restart of the API
// server, as happens in an upgrade, and meanwhile tells look why that is away.
func (c *Client) Follow(ctx context.Context, obj client.Object, look func(gone bool, away error) (done bool, err error)) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	changes, err := c.watch(ctx, obj)
	defer func() { changes.Stop() }()
	for gone := false; ; {
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return fmt.Errorf("following %s: %w", c.Ref(obj), err)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if done, err := look(gone, unreachable(err)); done || gone || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event, open := <-changes.ResultChan():
			if !open || event.Type == watch.Error {
				changes.Stop()
				changes, err = silence(), errWatchEnded
				continue
			}
			gone = !replace(obj, event.Object) || event.Type == watch.Deleted
		case <-ticker.C:
			if err != nil {
				if gone, err = c.refresh(ctx, obj); err == nil {
					changes, err = c.watch(ctx, obj)
				}
			}
		}
	}
}

func silence() watch.Interface { return watch.NewProxyWatcher(make(chan watch.Event)) }

func (c *Client) watch(ctx context.Context, obj client.Object) (watch.Interface, error) {
	changes, err := c.Watch(ctx, c.listOf(obj), client.InNamespace(obj.GetNamespace()), client.MatchingFields{"metadata.name": obj.GetName()},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: obj.GetResourceVersion()}})
	if err != nil {
		return silence(), err
	}
	return changes, nil
}

// refresh reads through a list, whose resource version is recent enough to watch from.
func (c *Client) refresh(ctx context.Context, obj client.Object) (gone bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, slowestRequest)
	defer cancel()
	list := c.listOf(obj)
	if err := c.List(ctx, list, client.InNamespace(obj.GetNamespace()), client.MatchingFields{"metadata.name": obj.GetName()}); err != nil {
		return false, err
	}
	items, err := meta.ExtractList(list)
	if err != nil || len(items) == 0 || !replace(obj, items[0]) {
		return err == nil, err
	}
	obj.SetResourceVersion(list.GetResourceVersion())
	return false, nil
}

// replace overwrites obj, unless the other is a new object of the same name.
func replace(obj client.Object, other runtime.Object) bool {
	if newer, ok := other.(client.Object); !ok || newer.GetUID() != obj.GetUID() {
		return false
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(other).Elem())
	return true
}

func (c *Client) listOf(obj client.Object) client.ObjectList {
	kind := c.Kind(obj)
	list, _ := c.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List")) // Every kind has one.
	return list.(client.ObjectList)
}
