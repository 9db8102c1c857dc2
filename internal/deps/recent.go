package deps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
)

// cachePatience is how long a read waits for the cache to show a write.
const cachePatience = time.Second

type recentClient struct {
	client.Client

	live client.Reader
}

// NewRecentClient returns the client for Env.Recent.
func NewRecentClient(c cluster.Cluster) (client.Client, error) {
	waiting, err := client.New(c.GetConfig(), client.Options{
		HTTPClient: c.GetHTTPClient(), Scheme: c.GetScheme(), Mapper: c.GetRESTMapper(),
		Cache: &client.CacheOptions{Reader: c.GetCache(), EnableReadYourWritesConsistency: new(true)},
	})
	if err != nil {
		return nil, fmt.Errorf("building a client: %w", err)
	}
	return recentClient{Client: waiting, live: c.GetAPIReader()}, nil
}

// Get turns to the API server if the cache lags for long.
func (c recentClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	patient, cancel := context.WithTimeout(ctx, cachePatience)
	defer cancel()
	if err := c.Client.Get(patient, key, obj, options...); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return c.live.Get(ctx, key, obj, options...)
}

// List never waits, since one busy object would hold up the readers of all.
func (c recentClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.Client.List(ctx, list, append(options, client.DisableReadYourWritesConsistency)...)
}
