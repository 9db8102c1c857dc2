package pdb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// protect gives a closed PDB to every worker whose pods may not be evicted, and reports what the PDBs cannot hold.
func (c *clusterPDBs) protect(ctx context.Context) error {
	guarded, err := disruption.ReadProtection(ctx, c.Client, c.cluster.Namespace)
	if err != nil {
		return err
	}
	wanted := map[string]*policyv1.PodDisruptionBudget{}
	var errs []error
	for _, worker := range c.workers {
		open := disruption.Evictable(worker, c.cluster, c.state)
		if errs = append(errs, markDeletable(ctx, c.Client, guarded.On(worker.Name), open)); open {
			continue
		}
		sharedPorts := guarded.PortsShared(worker)
		if sharedPorts {
			errs = append(errs, c.labelPods(ctx, guarded.On(worker.Name), worker.Name))
		}
		pdb := manifest.WorkerPDB(c.cluster, worker.Name, worker.RPCPorts, sharedPorts)
		// The mark tells the drain that this controller has seen the release end, so that it may start the worker's nodes.
		if drain := disruption.DrainOf(c.cluster, worker.Name); drain != nil && drain.Phase == v1alpha1.DrainRestartCalled {
			metav1.SetMetaDataAnnotation(&pdb.ObjectMeta, v1alpha1.AnnotationClosedAfter, disruption.ClosingMark(drain))
		}
		wanted[pdb.Name] = pdb
		errs = append(errs, c.keepGate(ctx, guarded, worker, pdb.Name))
	}
	failed := errors.Join(append(errs, c.retireInherited(ctx, guarded), c.apply(ctx, guarded.PDBs, wanted))...)
	c.markProtection(guarded, failed)
	return failed
}

// apply takes away before it adds, so that no pod is ever under two of Ballast's PDBs. Kubernetes refuses to evict such a pod.
func (c *clusterPDBs) apply(
	ctx context.Context, existing []policyv1.PodDisruptionBudget, wanted map[string]*policyv1.PodDisruptionBudget,
) error {
	var growing []*policyv1.PodDisruptionBudget
	for i := range existing {
		pdb := &existing[i]
		want := wanted[pdb.Name]
		delete(wanted, pdb.Name)
		var err error
		switch {
		case want == nil && c.keeps(pdb) && c.knowsOpen(pdb):
			// The precondition spares a PDB that another leader has closed again meanwhile.
			asSeen := client.Preconditions{UID: &pdb.UID, ResourceVersion: &pdb.ResourceVersion}
			err = logged(ctx, "Opened a worker by deleting its PDB", pdb, c.Client.Delete(ctx, pdb, asSeen))
		case want == nil || upToDate(pdb, want):
			continue
		case size(want) < size(pdb):
			err = logged(ctx, "Updated a worker's PDB", pdb, c.Client.Update(ctx, updated(pdb, want)))
		default:
			growing = append(growing, updated(pdb, want))
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("changing PDB %s: %w", pdb.Name, err)
		}
	}
	var errs []error
	for _, pdb := range growing {
		errs = append(errs, client.IgnoreNotFound(logged(ctx, "Updated a worker's PDB", pdb, c.Client.Update(ctx, pdb))))
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		err := logged(ctx, "Closed a worker by creating its PDB", wanted[name], c.Client.Create(ctx, wanted[name]))
		errs = append(errs, client.IgnoreAlreadyExists(err))
	}
	return errors.Join(errs...)
}

func upToDate(pdb, want *policyv1.PodDisruptionBudget) bool {
	annotated := equality.Semantic.DeepDerivative(want.Annotations, pdb.Annotations)
	return annotated && equality.Semantic.DeepEqual(pdb.Spec, want.Spec) && len(pdb.OwnerReferences) == 0
}

// keeps reports whether a PDB is this cluster's. Earlier releases made the cluster its owner.
func (c *clusterPDBs) keeps(pdb *policyv1.PodDisruptionBudget) bool {
	return pdb.Annotations[manifest.AnnotationPDBCluster] == c.cluster.Name || metav1.IsControlledBy(pdb, c.cluster)
}

func updated(pdb, want *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	pdb.Spec, pdb.Labels, pdb.OwnerReferences = want.Spec, want.Labels, want.OwnerReferences
	for key, value := range want.Annotations {
		metav1.SetMetaDataAnnotation(&pdb.ObjectMeta, key, value)
	}
	return pdb
}

// logged logs a write that has succeeded, and passes its error on.
func logged(ctx context.Context, message string, pdb *policyv1.PodDisruptionBudget, err error) error {
	if err == nil {
		log.FromContext(ctx).Info(message, "pdb", pdb.Name)
	}
	return err
}

// knowsOpen reports whether a PDB that is not wanted may be deleted. Without cluster state, its worker may only seem to have no storage.
func (c *clusterPDBs) knowsOpen(pdb *policyv1.PodDisruptionBudget) bool {
	return c.state != nil ||
		slices.ContainsFunc(c.workers, func(w topology.Worker) bool { return manifest.WorkerKey(w.Name) == pdb.Labels[manifest.LabelWorker] })
}

func size(pdb *policyv1.PodDisruptionBudget) (values int) {
	if selector := pdb.Spec.Selector; selector != nil {
		for _, requirement := range selector.MatchExpressions {
			values += len(requirement.Values)
		}
	}
	return values
}

func (c *clusterPDBs) markProtection(guarded disruption.Protection, failed error) {
	var conflicts, gaps []string
	if failed != nil && !apierrors.IsConflict(failed) {
		gaps = append(gaps, fmt.Sprintf("what protects the workers cannot be written: %v", failed))
	}
	for _, worker := range c.workers {
		conflicts = append(conflicts, guarded.Conflicts(worker.Name)...)
		if !disruption.Evictable(worker, c.cluster, c.state) {
			gaps = append(gaps, guarded.Gaps(worker.Name)...)
		}
	}
	reason := v1alpha1.ReasonProtected
	switch {
	case len(conflicts) > 0:
		reason = v1alpha1.ReasonConflictingBudget
	case len(gaps) > 0:
		reason = v1alpha1.ReasonUnprotected
	}
	message := strings.Join(slices.Concat(conflicts, gaps), "; ")
	status.SetCondition(c.cluster, v1alpha1.ConditionWorkersProtected, reason == v1alpha1.ReasonProtected, reason, message)
}
