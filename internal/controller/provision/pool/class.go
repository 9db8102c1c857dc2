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
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// asServed returns a copy of the pool whose spec has only what the backend can serve, so that the
// StorageClass made from it works. The notes name the parameters that had to change.
func asServed(
	pool *v1alpha1.StoragePool, cluster *v1alpha1.StorageCluster, state *storage.State, next *plan,
) (*v1alpha1.StoragePool, topology.Problems) {
	var notes topology.Problems
	served := pool.DeepCopy()
	p := ptr.Deref(served.Spec.StorageClassParameters, v1alpha1.StorageClassParameters{})
	served.Spec.StorageClassParameters = &p
	if limited(next.have.QoS) && limitsVolumes(p) {
		p.QoSRWIOPS, p.QoSRWMBytes, p.QoSRMBytes, p.QoSWMBytes = "", "", "", ""
		notes.Addf("spec.storageClassParameters",
			"its qos fields are left out of the class, since the backend makes no volume with limits of its own "+
				"in a pool with QoS; remove them, or use a pool without spec.qos")
	}
	asked := p.Fabric
	p.Fabric = topology.FabricFor(cluster, state, asked)
	if asked != "" && p.Fabric != asked {
		notes.Addf("spec.storageClassParameters.fabric",
			"the cluster does not offer %q, so the class has %[2]s; set it to %[2]s",
			asked, p.Fabric)
	}
	switch {
	case next.staysOpen:
		served.Spec.AllowedNodes = nil
	case len(served.Spec.AllowedNodes) == 0:
		served.Spec.AllowedNodes = pool.Status.AllowedNodes
	}
	return served, notes
}

// ensureClass creates the pool's StorageClass, or replaces it, since its parameters are immutable.
// Existing volumes do not notice.
func (s *poolScope) ensureClass(ctx context.Context, pool *v1alpha1.StoragePool, cluster *v1alpha1.StorageCluster) error {
	want := manifest.StorageClass(pool, cluster.Status.UUID)
	current := func(have *storagev1.StorageClass) bool {
		return have != nil && maps.Equal(have.Parameters, want.Parameters) &&
			equality.Semantic.DeepEqual(have.AllowedTopologies, want.AllowedTopologies)
	}
	have, err := readClass(ctx, s.Client, want)
	if err != nil || current(have) {
		return err
	}
	if have, err = readClass(ctx, s.Live, want); err != nil || current(have) {
		return err
	}
	if have != nil {
		// Keep what users have added, such as the annotation of the default class.
		want.Labels, want.Annotations, want.MountOptions = have.Labels, have.Annotations, have.MountOptions
		if err := s.deleteClass(ctx, have); err != nil {
			return err
		}
	}
	if err := s.Client.Create(ctx, want); err != nil {
		return fmt.Errorf("creating StorageClass %s: %w", want.Name, err)
	}
	log.FromContext(ctx).Info("Created the pool's StorageClass", "storageClass", want.Name)
	return nil
}

// readClass returns the stored form of a class, nil if there is none, or an error if it is not this pool's.
func readClass(ctx context.Context, reader client.Reader, want *storagev1.StorageClass) (*storagev1.StorageClass, error) {
	have := &storagev1.StorageClass{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(want), have); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if !labels.SelectorFromSet(want.Labels).Matches(labels.Set(have.Labels)) {
		return nil, status.Stalled(
			v1alpha1.ReasonConflict,
			"StorageClass %s exists and is not this pool's; delete it, or give the pool another name",
			want.Name,
		)
	}
	return have, nil
}

func (s *poolScope) deleteClass(ctx context.Context, class *storagev1.StorageClass) error {
	if err := s.Client.Delete(ctx, class, client.Preconditions{UID: &class.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting StorageClass %s: %w", class.Name, err)
	}
	log.FromContext(ctx).Info("Deleted the pool's StorageClass", "storageClass", class.Name)
	return nil
}

// labelWorkers puts the pool's label on the allowed workers, and on no others.
func (s *poolScope) labelWorkers(
	ctx context.Context,
	pool *v1alpha1.StoragePool,
	workers map[string]*corev1.Node,
	allowed []string,
) error {
	key := manifest.PoolLabel(pool)
	for _, name := range slices.Sorted(maps.Keys(workers)) {
		worker := workers[name]
		allow := slices.Contains(allowed, name)
		if allow == (worker.Labels[key] == manifest.PoolAllowed) {
			continue
		}
		edited := worker.DeepCopy()
		delete(edited.Labels, key)
		if allow {
			metav1.SetMetaDataLabel(&edited.ObjectMeta, key, manifest.PoolAllowed)
		}
		if err := s.Client.Patch(ctx, edited, client.MergeFrom(worker)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("labelling worker %s: %w", name, err)
		}
		log.FromContext(ctx).Info("Changed the pool's label on a worker", "worker", name, "allowed", allow)
	}
	return nil
}

// relabel is labelWorkers, but leaves the last labels while a PV requires one. Without them its pods
// could be scheduled nowhere.
func (s *poolScope) relabel(
	ctx context.Context, pool *v1alpha1.StoragePool, workers map[string]*corev1.Node, allowed []string,
) error {
	hasLabel := func(worker *corev1.Node) bool { return worker.Labels[manifest.PoolLabel(pool)] == manifest.PoolAllowed }
	if len(allowed) == 0 && slices.ContainsFunc(slices.Collect(maps.Values(workers)), hasLabel) {
		if required, err := s.labelRequired(ctx, pool); err != nil || required {
			return err
		}
	}
	return s.labelWorkers(ctx, pool, workers, allowed)
}

// labelled returns the workers that new pods of the pool may go to.
func labelled(served *v1alpha1.StoragePool, workers map[string]*corev1.Node, next *plan) []string {
	if !manifest.Restricted(served) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(served.Status.AllowedNodes), func(name string) bool {
		return slices.Contains(next.disallow, hostNQN(workers[name]))
	})
}

// unlabelLeavers keeps new pods of the pool off the workers whose hosts are about to be removed.
func (s *poolScope) unlabelLeavers(
	ctx context.Context, pool *v1alpha1.StoragePool, workers map[string]*corev1.Node, hosts []string,
) error {
	leavers := maps.Clone(workers)
	maps.DeleteFunc(leavers, func(_ string, worker *corev1.Node) bool {
		return !slices.Contains(hosts, hostNQN(worker))
	})
	return s.labelWorkers(ctx, pool, leavers, nil)
}

// labelRequired reports whether some PV can be used only on workers that have the pool's label.
func (s *poolScope) labelRequired(ctx context.Context, pool *v1alpha1.StoragePool) (bool, error) {
	if !ptr.Deref(pool.Spec.DHCHAP, false) {
		return false, nil
	}
	// The cache drops a PV's affinity.
	var pvs corev1.PersistentVolumeList
	if err := s.Live.List(ctx, &pvs); err != nil {
		return false, fmt.Errorf("listing PVs: %w", err)
	}
	namesLabel := func(need corev1.NodeSelectorRequirement) bool { return need.Key == manifest.PoolLabel(pool) }
	for i := range pvs.Items {
		affinity := pvs.Items[i].Spec.NodeAffinity
		if affinity == nil || affinity.Required == nil {
			continue
		}
		for _, term := range affinity.Required.NodeSelectorTerms {
			if slices.ContainsFunc(term.MatchExpressions, namesLabel) {
				return true, nil
			}
		}
	}
	return false, nil
}
