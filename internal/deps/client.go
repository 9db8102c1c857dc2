package deps

import (
	"cmp"
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/ballast-storage/ballast/internal/status"
)

// cacheTimeout is how long a Get waits for the cache to show a write.
const cacheTimeout = time.Second

// cachedClient adds controller-runtime's read-your-writes consistency for Ballast's own kinds and its Jobs. Other kinds are left out,
// because that consistency needs an informer on every kind that is written. So are lists, where one busy object would hold up all readers.
type cachedClient struct {
	client.Client

	consistent client.Client
	live       client.Reader
}

// NewClient returns the client for Env.Client.
func NewClient(c cluster.Cluster) (client.Client, error) {
	consistent, err := client.New(c.GetConfig(), client.Options{
		HTTPClient: c.GetHTTPClient(), Scheme: c.GetScheme(), Mapper: c.GetRESTMapper(),
		Cache: &client.CacheOptions{Reader: c.GetCache(), EnableReadYourWritesConsistency: new(true)},
	})
	if err != nil {
		return nil, fmt.Errorf("building a client: %w", err)
	}
	return cachedClient{Client: c.GetClient(), consistent: consistent, live: c.GetAPIReader()}, nil
}

func tracked(obj client.Object) bool {
	switch obj.(type) {
	case status.Object, *batchv1.Job:
		return true
	}
	return false
}

func (c cachedClient) writerFor(obj client.Object) client.Writer {
	if tracked(obj) {
		return c.consistent
	}
	return c.Client
}

// Get turns to the API server if the cache lags for long. It fails for an object whose spec could not be decoded.
func (c cachedClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	if !tracked(obj) {
		return c.Client.Get(ctx, key, obj, options...)
	}
	limited, cancel := context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	if err := c.consistent.Get(limited, key, obj, options...); err == nil || limited.Err() == nil {
		return cmp.Or(err, refuseUndecodable(obj))
	}
	return cmp.Or(c.live.Get(ctx, key, obj, options...), refuseUndecodable(obj))
}

func (c cachedClient) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	return c.writerFor(obj).Create(ctx, obj, options...)
}

func (c cachedClient) Update(ctx context.Context, obj client.Object, options ...client.UpdateOption) error {
	return c.writerFor(obj).Update(ctx, obj, options...)
}

func (c cachedClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.writerFor(obj).Patch(ctx, obj, patch, options...)
}

// Status needs no choice: the operator writes the status only of kinds that it caches.
func (c cachedClient) Status() client.SubResourceWriter { return c.consistent.Status() }
