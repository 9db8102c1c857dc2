package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// awaitOwnWork ends the merges, and returns nil once nothing uses the cluster's own bucket.
func (r *Reconciler) awaitOwnWork(ctx context.Context, cluster *v1alpha1.StorageCluster, restores []v1alpha1.BackupRestore) error {
	var work []string
	policies, err := r.Backend.BackupPolicies(ctx, cluster.Status.UUID)
	for _, policy := range policies {
		if backupchain.IsMergePolicy(policy) {
			err = cmp.Or(err, r.Backend.DeleteBackupPolicy(ctx, cluster.Status.UUID, policy.ID))
			work = append(work, "a merge is ending") // The backend may have read the policy just before.
		} else {
			work = append(work, fmt.Sprintf("the backend's own policy %q would write to the other bucket; remove it with sbctl", policy.Name))
		}
	}
	if err != nil {
		return status.Unreadable(err)
	}

	// Kubernetes comes first, since work that it no longer shows as requested is in the backend's lists by then.
	hasBackups, running, err := r.ownBackups(ctx, cluster)
	if err != nil {
		return err
	}
	if running {
		work = append(work, "a backup is running")
	}
	for i := range restores {
		if s := &restores[i].Status; s.RestoredLvolID != "" || backupchain.RestoreMayBegin(r.Timing, s) {
			work = append(work, "a restore is running")
		}
	}
	state, err := r.settledNodes(ctx, cluster, observer.Volumes)
	if err != nil {
		return err
	}
	records, err := r.Backend.Backups(ctx, cluster.Status.UUID)
	if err != nil {
		return status.Unreadable(err)
	}
	if hasBackups && len(records) == 0 {
		work = append(work, "the backend lists no backups, although it has some")
	}
	if len(backupchain.WorkIn(records, state)) > 0 {
		work = append(work, "the backend is at work on a backup, a restore or a merge") // Tenants read this, so it names no volume.
	}
	if len(work) > 0 {
		return status.Progressing("%s", prose.Join(slices.Compact(work), "; "))
	}
	return nil
}

// ownBackups reports whether the cluster has made a good backup, and whether the backend may be at work on one.
func (r *Reconciler) ownBackups(ctx context.Context, cluster *v1alpha1.StorageCluster) (good, running bool, err error) {
	var backups v1alpha1.StorageBackupList
	if err := r.Live.List(ctx, &backups); err != nil {
		return false, false, fmt.Errorf("listing the backups: %w", err)
	}
	for i := range backups.Items {
		backup := &backups.Items[i]
		s := &backup.Status
		if s.ClusterUUID != cluster.Status.UUID {
			continue
		}
		good = good || s.Phase == v1alpha1.BackupDone && backup.Spec.SourceClusterUUID == ""
		atWork := s.Phase.Open() || backup.DeletionTimestamp != nil
		unanswered := atWork && s.UnansweredAt != nil && backupchain.MayStillRun(r.Timing, s.UnansweredAt.Time)
		running = running || unanswered || s.Phase.Open() && s.BackupID != ""
	}
	return good, running, nil
}

// turnBack returns nil once every node uses the cluster's own bucket.
func (r *Reconciler) turnBack(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	before, err := r.settledNodes(ctx, cluster, observer.Nodes)
	if err != nil {
		return err
	}
	log.FromContext(ctx).Info("Returning to the cluster's own bucket", "reason", "no restore reads the other any more")
	if err := r.Backend.SwitchBackupSource(ctx, cluster.Status.UUID, cluster.Status.UUID); err != nil {
		return status.BackendError("returning to the cluster's own bucket", err)
	}
	after, err := r.settledNodes(ctx, cluster, observer.Nodes)
	if err == nil && !slices.EqualFunc(before.Nodes, after.Nodes, func(a, b storage.Node) bool { return a.Status == b.Status }) {
		return status.Progressing("a node has changed its status")
	}
	return err
}

// settledNodes reads the cluster, and returns a wait while a node may be running that a switch would pass over. The backend tells
// only those that are online, and one that starts anew uses its own cluster's bucket.
func (r *Reconciler) settledNodes(ctx context.Context, cluster *v1alpha1.StorageCluster, scope observer.Scope) (*storage.State, error) {
	state, err := r.Observer.Read(ctx, cluster, scope)
	if err != nil {
		return nil, status.Unreadable(err)
	}
	for _, node := range state.Members() {
		told := []storage.NodeStatus{storage.NodeOnline, storage.NodeOffline, storage.NodeInRestart, storage.NodeInCreation}
		if !slices.Contains(told, node.Status) {
			return nil, status.Progressing("node %s is %s, and would miss the change; bring it online, or shut it down", node, node.Status)
		}
	}
	return state, nil
}
