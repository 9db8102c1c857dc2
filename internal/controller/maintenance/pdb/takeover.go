package pdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// What simplyblock's operator leaves of its own protection of workers.
const (
	inheritedManagerLabel = "simplyblock.io/managed-by"
	inheritedManager      = "drain-coordinator"
	inheritedPodLabel     = "simplyblock.io/drain-node"
	inheritedSelfPDB      = "simplyblock-operator-self"
)

// retireInherited deletes simplyblock's operator's PDBs, which would block drains for good.
// Each goes only when Ballast's own hold its pods, so that none is unprotected for a moment.
func (c *clusterPDBs) retireInherited(ctx context.Context, guarded disruption.Protection) error {
	var pods corev1.PodList
	if err := c.Client.List(ctx, &pods, client.InNamespace(c.cluster.Namespace), client.HasLabels{inheritedPodLabel}); err != nil {
		return fmt.Errorf("listing the pods that simplyblock's operator labelled: %w", err)
	}
	var errs []error
	var standing []policyv1.PodDisruptionBudget
	for _, pdb := range guarded.PDBs {
		switch {
		case pdb.Labels[inheritedManagerLabel] != inheritedManager && pdb.Name != inheritedSelfPDB:
		case slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return disruption.Selects(pdb, &pod) && c.exposed(&pod, guarded) }):
			standing = append(standing, pdb)
		default:
			errs = append(errs, client.IgnoreNotFound(c.Client.Delete(ctx, &pdb)))
		}
	}
	for _, pod := range pods.Items {
		if !slices.ContainsFunc(standing, func(pdb policyv1.PodDisruptionBudget) bool { return disruption.Selects(pdb, &pod) }) {
			patch := client.MergeFrom(pod.DeepCopy())
			delete(pod.Labels, inheritedPodLabel)
			errs = append(errs, client.IgnoreNotFound(c.Client.Patch(ctx, &pod, patch)))
		}
	}
	return errors.Join(errs...)
}

// exposed reports whether a pod must be held, and no PDB of Ballast's does so yet.
func (c *clusterPDBs) exposed(pod *corev1.Pod, guarded disruption.Protection) bool {
	return manifest.Guarded(pod) &&
		!slices.ContainsFunc(c.workers, func(w topology.Worker) bool {
			return w.Name == disruption.WorkerOf(pod) && disruption.Evictable(w, c.cluster, c.state)
		}) &&
		!slices.ContainsFunc(guarded.PDBs, func(b policyv1.PodDisruptionBudget) bool {
			return b.Labels[manifest.LabelWorker] != "" && disruption.Selects(b, pod)
		})
}
