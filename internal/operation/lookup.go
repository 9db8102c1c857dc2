package operation

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

// Lookup reads something new from the backend whose absence would end an operation. A stale
// backend denies whatever is new, so a 404 is passed on only if it is repeated by one that is not.
// Without a cluster there is no telling.
func Lookup[T any](ctx context.Context, env deps.Env, cluster *v1alpha1.StorageCluster, get func() (T, error)) (T, error) {
	found, err := get()
	if !simplyblock.IsNotFound(err) || cluster == nil {
		return found, err
	}
	if err := env.Observer.ConfirmLive(ctx, cluster); err != nil {
		return found, err
	}
	return get()
}
