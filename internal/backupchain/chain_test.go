package backupchain

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
)

func TestARecordSurvivesARaceWithTheChainsController(t *testing.T) {
	for name, create := range map[string]func(context.Context, client.Client, client.Object) error{
		"it deletes the new, empty chain": func(ctx context.Context, c client.Client, chain client.Object) error {
			require.NoError(t, c.Create(ctx, chain))
			return c.Delete(ctx, chain)
		},
		"it creates the chain first": func(ctx context.Context, c client.Client, chain client.Object) error {
			require.NoError(t, c.Create(ctx, chain.DeepCopyObject().(client.Object)))
			return c.Create(ctx, chain)
		},
	} {
		scheme, cluster, raced := runtime.NewScheme(), &v1alpha1.StorageCluster{}, false
		require.NoError(t, v1alpha1.AddToScheme(scheme))
		chain := NewChain(cluster, "volume")
		c := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(chain).WithInterceptorFuncs(interceptor.Funcs{
			Create: func(ctx context.Context, c client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
				if raced {
					return c.Create(ctx, obj)
				}
				raced = true
				return create(ctx, c, obj)
			},
		}).Build()
		err := Record(t.Context(), deps.Env{Client: c, Live: c}, cluster, chain.Name, func(status *v1alpha1.BackupChainStatus) {
			status.Dropped = []v1alpha1.BackupSpan{{From: 1, To: 1}}
		})
		require.NoError(t, err, name)
		require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(chain), chain), name)
		assert.Len(t, chain.Status.Dropped, 1, name)
	}
}
