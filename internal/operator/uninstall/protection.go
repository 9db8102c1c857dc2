package uninstall

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/machines"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// clearWorkersProtected takes back WorkersProtected. The condition also tells the next operator that
// the recorded drains are Ballast's, so it stays, as false, while there are any.
func (u *Uninstaller) clearWorkersProtected(ctx context.Context) error {
	var clusters v1alpha1.StorageClusterList
	if err := u.Client.List(ctx, &clusters); err != nil {
		return fmt.Errorf("listing the clusters: %w", err)
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		before := cluster.DeepCopy()
		if len(cluster.Status.Drains) == 0 {
			meta.RemoveStatusCondition(&cluster.Status.Conditions, v1alpha1.ConditionWorkersProtected)
		} else {
			status.SetCondition(cluster, v1alpha1.ConditionWorkersProtected, false, "Uninstalled", "Ballast was uninstalled during a drain")
		}
		if err := status.SaveStatus(ctx, u.Client, cluster, before); err != nil {
			return err
		}
	}
	return nil
}

// clearStorageInSync takes away a condition that nobody would keep true.
func (u *Uninstaller) clearStorageInSync(ctx context.Context) error {
	var workers corev1.NodeList
	if err := u.Client.List(ctx, &workers); err != nil {
		return fmt.Errorf("listing the workers: %w", err)
	}
	for i := range workers.Items {
		worker := &workers.Items[i]
		if topology.InSyncCondition(worker).Type == "" {
			continue
		}
		err := u.Client.Status().Patch(ctx, topology.WithoutInSyncCondition(worker), client.StrategicMergeFrom(worker))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("clearing the condition of worker %s: %w", worker.Name, err)
		}
	}
	return nil
}

// removeMachineHooks takes away hooks that nobody would release.
func (u *Uninstaller) removeMachineHooks(ctx context.Context) error {
	workers, err := topology.ReadWorkers(ctx, u.Client)
	if err != nil {
		return err
	}
	all, err := machines.ListMachines(ctx, u.Machines, workers)
	if meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return nil // Ballast could not have set any.
	}
	for _, machine := range all {
		err = errors.Join(err, machine.SetHooks(ctx, u.Machines, machines.Hooks{}))
	}
	return err
}
