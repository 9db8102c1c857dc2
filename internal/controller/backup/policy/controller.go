// Package policy reports on BackupPolicies, and takes them over from the backend's
// scheduler. The chain controller carries them out.
package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backuppolicies,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backuppolicies/status,verbs=update

// maxListed keeps the object well within Kubernetes' size limit.
const maxListed = 2000

// Reconciler serves BackupPolicies.
type Reconciler struct {
	deps.Env

	Backend backupchain.PolicyBackend
	Catalog *backupchain.Catalog
	// Limit is how many backups a cluster makes at a time.
	Limit int
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named("backuppolicy").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.BackupPolicy{}).
		Watches(&v1alpha1.BackupChain{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			chain, _ := obj.(*v1alpha1.BackupChain)
			if namespace, name, ok := strings.Cut(chain.Status.Policy, "/"); ok {
				return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
			}
			return nil
		})).
		Watches(&v1alpha1.BackupSet{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			set, _ := obj.(*v1alpha1.BackupSet)
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: set.Namespace, Name: set.Spec.PolicyName}}}
		}), watch.OnChangeOf(func(set *v1alpha1.BackupSet) bool { return set.Status.Phase.Final() })).
		Complete(r)
}

// Reconcile brings a policy's status up to date.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	policy := &v1alpha1.BackupPolicy{}
	if err := r.Client.Get(ctx, request.NamespacedName, policy); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	writer := status.NewWriter(r.StatusConfig(), policy)
	cluster, err := backupchain.Cluster(ctx, r.Env, policy.Namespace, policy.Spec.ClusterName)
	if err == nil {
		err = r.takeOver(status.WithStep(ctx, "take-over"), writer, policy, cluster)
	}
	wait, waiting := status.AsWait(err)
	if policy.DeletionTimestamp != nil {
		if waiting && cluster == nil {
			err = nil // Without a cluster, there is no backend policy to delete.
		}
		if err == nil {
			return writer.Finalize(ctx, v1alpha1.FinalizerPolicy, nil)
		}
	}
	switch {
	case waiting:
		policy.Status.Phase, policy.Status.Message = v1alpha1.PolicyPending, wait.Error()
		err = wait.Retried()
	case err == nil:
		err = r.report(ctx, policy, cluster)
	}
	writer.RequeueAfter(2 * r.Timing.IdlePoll) // No watch fires when a backup becomes late.
	return writer.Finish(ctx, err)
}

// report lists the PVCs that follow the policy, and sets its conditions.
func (r *Reconciler) report(ctx context.Context, policy *v1alpha1.BackupPolicy, cluster *v1alpha1.StorageCluster) error {
	st := &policy.Status
	st.ClusterUUID, st.PolicyID, st.AttachedLvols = cluster.Status.UUID, "", nil
	var chains v1alpha1.BackupChainList
	if err := r.Client.List(ctx, &chains, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the chains: %w", err)
	}
	key := client.ObjectKeyFromObject(policy).String()
	var attached []*v1alpha1.BackupChain
	for i := range chains.Items {
		if chain := &chains.Items[i]; chain.Status.Policy == key {
			attached = append(attached, chain)
			st.AttachedLvols = append(st.AttachedLvols,
				v1alpha1.AttachedLvol{PVCNamespace: chain.Status.PVCNamespace, PVCName: chain.Status.PVCName, LvolID: chain.Name})
		}
	}
	slices.SortFunc(st.AttachedLvols, func(a, b v1alpha1.AttachedLvol) int { return cmp.Compare(a.LvolID, b.LvolID) })
	st.Phase, st.Message = v1alpha1.PolicyActive, fmt.Sprintf("PVCs that follow it: %d", len(st.AttachedLvols))
	st.AttachedLvols = st.AttachedLvols[:min(len(st.AttachedLvols), maxListed)]

	rules, err := backupchain.Rules(policy.Spec)
	if err != nil {
		st.Phase, st.Message = v1alpha1.PolicyFailed, err.Error()
		return status.Stalled(v1alpha1.ReasonInvalidSpec, "%v", err)
	}
	notes, err := r.applicationNotes(ctx, policy, cluster, attached)
	if err != nil {
		return err
	}
	if len(rules.Tiers) == 0 {
		notes = append(notes,
			"spec.schedule is empty, so no backups are made; the caps thin only what a schedule made before, never manual backups")
	}
	status.MarkIneffective(policy, notes)
	overrides := rules.Overrides()
	reason := "WithinCaps"
	if len(overrides) > 0 {
		reason = "CapOverridesSchedule"
	}
	status.SetCondition(policy, v1alpha1.ConditionCapped, len(overrides) > 0, reason, strings.Join(overrides, "; "))
	if behind := r.markBehind(ctx, policy, cluster, rules, attached); behind != "" {
		st.Message += "; " + behind
	}
	if err := r.reportLastSet(ctx, policy); err != nil {
		return err
	}
	status.MarkReady(policy, string(v1alpha1.PolicyActive), st.Message)
	return nil
}
