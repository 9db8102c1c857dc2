package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fleet"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// ensureClass creates the pool's StorageClass, or replaces it, since its parameters are immutable.
// Existing volumes do not notice.
func (r *reconciler) ensureClass(ctx context.Context, pool *v1alpha1.StoragePool, cluster *v1alpha1.StorageCluster) error {
	want := manifest.StorageClass(pool, cluster.Status.UUID)
	current := func(have *storagev1.StorageClass) bool {
		return have != nil && maps.Equal(have.Parameters, want.Parameters) && equality.Semantic.DeepEqual(have.AllowedTopologies, want.AllowedTopologies)
	}
	have, err := readClass(ctx, r.Client, want)
	if err != nil || current(have) {
		return err
	}
	if have, err = readClass(ctx, r.Live, want); err != nil || current(have) {
		return err
	}
	if have != nil {
		// Such as the mark of the default class.
		want.Labels, want.Annotations, want.MountOptions = have.Labels, have.Annotations, have.MountOptions
		if err := r.deleteClass(ctx, have); err != nil {
			return err
		}
	}
	if err := r.Client.Create(ctx, want); err != nil {
		return fmt.Errorf("creating StorageClass %s: %w", want.Name, err)
	}
	return nil
}

// readClass returns the stored form of a class, nil if there is none, or a Hold if it is another's.
func readClass(ctx context.Context, reader client.Reader, want *storagev1.StorageClass) (*storagev1.StorageClass, error) {
	have := &storagev1.StorageClass{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(want), have); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if !labels.SelectorFromSet(want.Labels).Matches(labels.Set(have.Labels)) {
		return nil, fleet.Stall(v1alpha1.ReasonConflict, "StorageClass %s exists and is not this pool's; delete it, or give the pool another name", want.Name)
	}
	return have, nil
}

func (r *reconciler) deleteClass(ctx context.Context, class *storagev1.StorageClass) error {
	if err := r.Client.Delete(ctx, class, client.Preconditions{UID: &class.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting StorageClass %s: %w", class.Name, err)
	}
	return nil
}

// labelWorkers puts the pool's label on the allowed workers, and on no others.
func (r *reconciler) labelWorkers(ctx context.Context, pool *v1alpha1.StoragePool, workers map[string]*corev1.Node, allowed []string) error {
	key := manifest.PoolLabel(pool)
	for name, worker := range workers {
		allow := manifest.Restricted(pool) && slices.Contains(allowed, name)
		if allow == (worker.Labels[key] == manifest.PoolAllowed) {
			continue
		}
		edited := worker.DeepCopy()
		if delete(edited.Labels, key); allow {
			metav1.SetMetaDataLabel(&edited.ObjectMeta, key, manifest.PoolAllowed)
		}
		if err := r.Client.Patch(ctx, edited, client.MergeFrom(worker)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("labelling worker %s: %w", name, err)
		}
	}
	return nil
}
