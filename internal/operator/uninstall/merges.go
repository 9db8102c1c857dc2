package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
)

// endMerges deletes the backend's policies through which chains are being merged. Left attached,
// one would merge a backup that is meant to stay for each that others make.
func (u *Uninstaller) endMerges(ctx context.Context) error {
	var clusters v1alpha1.StorageClusterList
	var chains v1alpha1.BackupChainList
	if err := errors.Join(u.Client.List(ctx, &clusters), u.Client.List(ctx, &chains)); err != nil {
		return fmt.Errorf("listing the backup chains: %w", err)
	}
	var failures error
	for _, cluster := range clusters.Items {
		if cluster.Status.UUID == "" {
			continue
		}
		// A merge is recorded before its policy is made, so only a recorded one makes an unreachable backend an error.
		if err := backupchain.EndUnwatchedMerges(ctx, u.Client, u.Backend, &cluster); err != nil {
			u.Log.Printf("cannot look for merges that no BackupChain of %s records: %v", cluster.Name, err)
		}
		merging := slices.DeleteFunc(slices.Clone(chains.Items), func(chain v1alpha1.BackupChain) bool {
			return chain.Status.FoldAge == nil || chain.Namespace != cluster.Namespace || chain.Spec.ClusterName != cluster.Name
		})
		if len(merging) > 0 {
			failures = errors.Join(failures, u.endMergesOf(ctx, cluster.Status.UUID, merging))
		}
	}
	return failures
}

func (u *Uninstaller) endMergesOf(ctx context.Context, cluster string, chains []v1alpha1.BackupChain) error {
	var policies []string
	for _, chain := range chains {
		policies = append(policies, backupchain.MergePolicy(chain.Name))
	}
	if err := backupchain.DeletePolicies(ctx, u.Backend, cluster, policies...); err != nil {
		return fmt.Errorf("the backend's policies %v would go on merging backups, and cannot be deleted: %w", policies, err)
	}
	for _, chain := range chains {
		chain.Status.FoldAge, chain.Status.FoldVersions = nil, 0
		if err := u.Client.Status().Update(ctx, &chain); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("recording the end of the merge in BackupChain %s: %w", chain.Name, err)
		}
	}
	u.Log.Printf("ended %d merges of backups", len(chains))
	return nil
}
