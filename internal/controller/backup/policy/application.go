package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
)

// applicationNotes says where the selector and the hooks do less than they seem to.
func (r *Reconciler) applicationNotes(
	ctx context.Context, policy *v1alpha1.BackupPolicy, cluster *v1alpha1.StorageCluster, attached []*v1alpha1.BackupChain,
) (notes []string, err error) {
	if !backupchain.Application(policy, policy.Namespace) {
		return nil, nil
	}
	followers, err := backupchain.Followers(ctx, r.Client, cluster, policy.Namespace, policy.Name)
	var pvcs corev1.PersistentVolumeClaimList
	if err := cmp.Or(err, r.Client.List(ctx, &pvcs, client.InNamespace(policy.Namespace), client.UnsafeDisableDeepCopy)); err != nil {
		return nil, fmt.Errorf("listing the policy's PVCs: %w", err)
	}
	following := sets.New[string]()
	for _, follower := range followers {
		following.Insert(follower.PVC)
	}
	var leftOut []string
	for i := range pvcs.Items {
		if pvc := &pvcs.Items[i]; backupchain.Selects(policy, pvc) && pvc.DeletionTimestamp == nil && !following.Has(pvc.Name) {
			leftOut = append(leftOut, pvc.Name)
		}
	}
	slices.Sort(leftOut)
	switch {
	case len(leftOut) > 0:
		notes = append(
			notes,
			"spec.selector: it leaves out "+prose.List(leftOut)+", being unbound, outside this cluster, or under another policy",
		)
	case len(followers) == 0 && policy.Spec.Selector != nil:
		notes = append(notes, "spec.selector: it matches no PVC in this namespace")
	}
	if len(followers) > v1alpha1.MaxSetSize {
		notes = append(
			notes,
			fmt.Sprintf("spec.selector: a BackupSet holds %d PVCs at most, so these %d are not backed up as one; split the policy",
				v1alpha1.MaxSetSize, len(followers)),
		)
	}
	elsewhere := slices.ContainsFunc(attached, func(chain *v1alpha1.BackupChain) bool { return chain.Status.PVCNamespace != policy.Namespace })
	if elsewhere && policy.Spec.Hooks != nil {
		notes = append(notes, "spec.hooks: they do not run for the PVCs of other namespaces, which need a policy of their own")
	}
	return notes, nil
}

// reportLastSet shows the newest set that has ended. An application whose set has failed is not protected as its policy says.
func (r *Reconciler) reportLastSet(ctx context.Context, policy *v1alpha1.BackupPolicy) error {
	all, err := backupchain.SetsOf(ctx, r.Client, policy.Namespace, policy.Name)
	i := slices.IndexFunc(all, func(set v1alpha1.BackupSet) bool { return set.Status.Phase.Final() })
	if err != nil || i < 0 {
		return err
	}
	last := all[i].DeepCopy()
	policy.Status.LastSet = &v1alpha1.SetSummary{Name: last.Name, Phase: last.Status.Phase, SetSnapshots: last.Status.SetSnapshots}
	if last.Status.Phase == v1alpha1.SetFailed && backupchain.Application(policy, policy.Namespace) {
		return status.Stalled(v1alpha1.EventSetFailed, "BackupSet %s failed: %s", last.Name, last.Status.Message)
	}
	return nil
}
