package watch

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Requests asks to reconcile the cached objects of a namespace that match. An empty namespace
// means all. match sees the cache's own objects and must not change them.
func Requests[T client.Object](
	ctx context.Context, cache client.Reader, list client.ObjectList, namespace string, match func(T) bool, options ...client.ListOption,
) []reconcile.Request {
	var requests []reconcile.Request
	err := cache.List(ctx, list, append(options, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if obj, ok := item.(T); ok && match(obj) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "cannot find the objects to wake")
	}
	return requests
}

// All names every object of a list's kind in a namespace, or in all if that is empty.
func All(
	ctx context.Context,
	reader client.Reader,
	list client.ObjectList,
	namespace string,
	options ...client.ListOption,
) []reconcile.Request {
	return Requests(ctx, reader, list, namespace, func(client.Object) bool { return true }, options...)
}
