package review

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fitness"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagebackups;backuprestores,verbs=list;watch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=storagenodesets;storagepools,verbs=list;watch

// unsettledIn indexes the backups that run or have failed by their cluster's UUID, so that a review need not go through the good ones.
const unsettledIn = "review.unsettledIn"

func indexBackups(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &v1alpha1.StorageBackup{}, unsettledIn, func(obj client.Object) []string {
		if backup, ok := obj.(*v1alpha1.StorageBackup); ok && (backup.Status.Phase.Open() || backup.Status.Phase == v1alpha1.BackupFailed) {
			return []string{backup.Status.ClusterUUID}
		}
		return nil
	})
}

func (w *clusterView) backupFindings(ctx context.Context) (findings []v1alpha1.Finding, _ error) {
	var chains v1alpha1.BackupChainList
	var backups v1alpha1.StorageBackupList
	var restores v1alpha1.BackupRestoreList
	if err := errors.Join(
		w.Client.List(ctx, &chains, client.InNamespace(w.cluster.Namespace), client.UnsafeDisableDeepCopy),
		w.Client.List(ctx, &backups, client.MatchingFields{unsettledIn: w.cluster.Status.UUID}, client.UnsafeDisableDeepCopy),
		w.Client.List(ctx, &restores, client.UnsafeDisableDeepCopy),
	); err != nil {
		return nil, fmt.Errorf("listing backups and restores: %w", err)
	}
	lastGood, now := map[string]string{}, time.Now()
	for i := range chains.Items {
		if chain := &chains.Items[i]; chain.Spec.ClusterName == w.cluster.Name {
			findings, lastGood[chain.Name] = append(findings, fitness.Chain(chain)...), chain.Status.LastGoodBackup
		}
	}
	for i := range backups.Items {
		findings = append(findings, fitness.Backup(&backups.Items[i], lastGood[backups.Items[i].Status.LvolID], now)...)
	}
	for i := range restores.Items {
		if restore := &restores.Items[i]; restore.Status.ClusterUUID == w.cluster.Status.UUID {
			findings = append(findings, fitness.Restore(restore, now)...)
		}
	}
	return findings, nil
}
