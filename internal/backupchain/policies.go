package backupchain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

const mergePolicyPrefix = "ballast-"

// MergePolicy returns the name of the backend policy that merges a volume's old backups.
func MergePolicy(volume string) string { return mergePolicyPrefix + volume }

// IsMergePolicy reports whether a backend policy is one of Ballast's.
func IsMergePolicy(policy storage.BackupPolicy) bool {
	volume, ok := storage.ParseUUID(strings.TrimPrefix(policy.Name, mergePolicyPrefix))
	return ok && policy.Name == MergePolicy(volume)
}

// PolicyBackend lists and deletes the backend's policies.
type PolicyBackend interface {
	BackupPolicies(ctx context.Context, cluster string) ([]storage.BackupPolicy, error)
	DeleteBackupPolicy(ctx context.Context, cluster, policy string) error
}

// DeletePolicies deletes the backend's policies that have one of the names or UUIDs.
func DeletePolicies(ctx context.Context, backend PolicyBackend, cluster string, refs ...string) error {
	return deleteWhere(ctx, backend, cluster, func(policy storage.BackupPolicy) (bool, error) {
		return slices.Contains(refs, policy.ID) || slices.Contains(refs, policy.Name), nil
	})
}

// EndUnwatchedMerges deletes the merge policies that no BackupChain knows of, or all of them once the cluster is being
// deleted. A policy that nobody ends would merge one more backup for each that others make.
func EndUnwatchedMerges(ctx context.Context, live client.Reader, backend PolicyBackend, cluster *v1alpha1.StorageCluster) error {
	return deleteWhere(ctx, backend, cluster.Status.UUID, func(policy storage.BackupPolicy) (bool, error) {
		if !IsMergePolicy(policy) {
			return false, nil
		}
		volume := strings.TrimPrefix(policy.Name, mergePolicyPrefix)
		chain := NewChain(cluster, volume)
		if err := live.Get(ctx, client.ObjectKeyFromObject(chain), chain); client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading BackupChain %s: %w", volume, err)
		}
		return chain.Status.FoldAge == nil || cluster.DeletionTimestamp != nil, nil
	})
}

func deleteWhere(ctx context.Context, backend PolicyBackend, cluster string, match func(storage.BackupPolicy) (bool, error)) error {
	policies, err := backend.BackupPolicies(ctx, cluster)
	for _, policy := range policies {
		matches, err := match(policy)
		if matches {
			err = backend.DeleteBackupPolicy(ctx, cluster, policy.ID)
		}
		if err != nil && !simplyblock.IsNotFound(err) {
			return err
		}
	}
	return err
}
