package chain

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	mapped := handler.EnqueueRequestsFromMapFunc
	return ctrl.NewControllerManagedBy(manager).Named("chain").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.BackupChain{}, watch.OnChangeOf(func(c *v1alpha1.BackupChain) chainSummary {
			return chainSummary{len(c.Status.Damaged), c.Status.Suspect}
		})).
		Watches(&v1alpha1.BackupSet{}, mapped(r.ofSet), watch.OnChangeOf(func(set *v1alpha1.BackupSet) bool { return set.Status.Phase.Final() })).
		Watches(&v1alpha1.StorageBackup{}, mapped(r.ofBackup), watch.OnChangeOf(func(b *v1alpha1.StorageBackup) backupSummary {
			ended := !b.Status.Phase.Open()
			return backupSummary{
				open: !ended, good: good(b), scheduled: backupchain.Scheduled(b), verified: b.Status.VerifiedAt != nil,
				adopted: ended && len(b.Status.Conditions) > 0,
			}
		})).
		Watches(&v1alpha1.BackupRestore{}, mapped(r.ofRestore), watch.OnChangeOf(func(r *v1alpha1.BackupRestore) v1alpha1.RestorePhase {
			return r.Status.Phase
		})).
		Watches(&v1alpha1.BackupPolicy{}, mapped(r.ofPolicy), watch.OnChangeOf(func(p *v1alpha1.BackupPolicy) policySummary {
			return policySummary{p.Generation, p.Status.Phase}
		})).
		Watches(&v1alpha1.StorageCluster{}, mapped(r.ofCluster), watch.OnChangeOf(func(c *v1alpha1.StorageCluster) clusterSummary {
			return clusterSummary{c.Status.UUID, c.Status.BackupSource != nil}
		})).
		Watches(&v1alpha1.StorageNode{}, mapped(r.mergingChains), watch.OnChangeOf(func(n *v1alpha1.StorageNode) string {
			return status.Ready(n).Reason
		})).
		Watches(&corev1.PersistentVolumeClaim{}, mapped(r.ofPVC)).
		Watches(&corev1.PersistentVolume{}, mapped(func(ctx context.Context, obj client.Object) []reconcile.Request {
			pv, _ := obj.(*corev1.PersistentVolume)
			return r.ofPV(ctx, pv)
		})).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []reconcile.Request {
			return watch.Requests(ctx, r.Client, &v1alpha1.BackupChainList{}, change.Cluster.Namespace, func(c *v1alpha1.BackupChain) bool {
				return change.Volumes.Has(c.Name)
			})
		})).
		Complete(r)
}

// The summaries hold the fields whose changes affect a chain.
type (
	backupSummary struct{ open, good, scheduled, verified, adopted bool }
	chainSummary  struct {
		damaged int
		suspect *v1alpha1.SuspectBackup
	}
	clusterSummary struct {
		uuid   string
		turned bool
	}
	policySummary struct {
		generation int64
		phase      v1alpha1.PolicyPhase
	}
)

func (r *Reconciler) ofVolume(ctx context.Context, clusterUUID, volume string) []reconcile.Request {
	if volume == "" {
		return nil
	}
	namespace := backupchain.NamespaceOf(ctx, r.Client, clusterUUID) // A cluster that comes later wakes its chains.
	if namespace == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: volume}}}
}

func (r *Reconciler) ofBackup(ctx context.Context, obj client.Object) []reconcile.Request {
	backup, _ := obj.(*v1alpha1.StorageBackup)
	return r.ofVolume(ctx, backup.Status.ClusterUUID, backupchain.VolumeOf(backup))
}

func (r *Reconciler) ofRestore(ctx context.Context, obj client.Object) []reconcile.Request {
	restore, _ := obj.(*v1alpha1.BackupRestore)
	return r.ofVolume(ctx, restore.Status.ClusterUUID, restore.Status.SourceLvolID)
}

// mergingChains maps a StorageNode to the chains that are merging. Their merge must end when a node wants to join, or
// goes offline.
func (r *Reconciler) mergingChains(ctx context.Context, node client.Object) []reconcile.Request {
	isMerging := func(c *v1alpha1.BackupChain) bool { return c.Status.FoldAge != nil }
	return watch.Requests(ctx, r.Client, &v1alpha1.BackupChainList{}, node.GetNamespace(), isMerging)
}

// ofPV maps a PV to its chain. It leaves out the many volumes that have neither a chain nor a policy.
func (r *Reconciler) ofPV(ctx context.Context, pv *corev1.PersistentVolume) []reconcile.Request {
	handle, _ := volumes.HandleOf(pv)
	requests := r.ofVolume(ctx, handle.ClusterID, handle.VolumeID)
	if len(requests) == 0 || r.Client.Get(ctx, requests[0].NamespacedName, &v1alpha1.BackupChain{}) == nil {
		return requests
	}
	ref := pv.Spec.ClaimRef
	if ref == nil {
		return nil
	}
	var pvc corev1.PersistentVolumeClaim
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &pvc)
	if err != nil || !r.mayFollow(ctx, &pvc) {
		return nil
	}
	return requests
}

// mayFollow reports whether a PVC names a policy, or one selects it.
func (r *Reconciler) mayFollow(ctx context.Context, pvc *corev1.PersistentVolumeClaim) bool {
	policies, _ := backupchain.PoliciesIn(ctx, r.Client, pvc.Namespace) // The cache fails only while shutting down.
	return backupchain.AnnotatedPolicy(pvc) != "" ||
		slices.ContainsFunc(policies, func(policy v1alpha1.BackupPolicy) bool { return backupchain.Selects(&policy, pvc) })
}

func (r *Reconciler) ofPVC(ctx context.Context, obj client.Object) []reconcile.Request {
	pvc, _ := obj.(*corev1.PersistentVolumeClaim)
	var pv corev1.PersistentVolume
	if pvc.Spec.VolumeName == "" || r.Client.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv) != nil {
		return nil
	}
	return r.ofPV(ctx, &pv)
}

func (r *Reconciler) ofPVCs(
	ctx context.Context,
	namespace string,
	match func(*corev1.PersistentVolumeClaim) bool,
) (requests []reconcile.Request) {
	var pvcs corev1.PersistentVolumeClaimList
	_ = r.Client.List(ctx, &pvcs, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) // The cache fails only while shutting down.
	for i := range pvcs.Items {
		if match(&pvcs.Items[i]) {
			requests = append(requests, r.ofPVC(ctx, &pvcs.Items[i])...)
		}
	}
	return requests
}

// ofPolicy is called for the old and for the new version of a policy, so it also finds the PVCs that a selector has let go.
func (r *Reconciler) ofPolicy(ctx context.Context, obj client.Object) []reconcile.Request {
	policy, _ := obj.(*v1alpha1.BackupPolicy)
	return r.ofPVCs(ctx, "", func(pvc *corev1.PersistentVolumeClaim) bool {
		return backupchain.AnnotatedPolicy(pvc) == policy.Name || backupchain.Selects(policy, pvc)
	})
}

func (r *Reconciler) ofSet(ctx context.Context, obj client.Object) []reconcile.Request {
	set, _ := obj.(*v1alpha1.BackupSet)
	return r.ofPVCs(ctx, set.Namespace, func(pvc *corev1.PersistentVolumeClaim) bool { return slices.Contains(set.Spec.PVCs, pvc.Name) })
}

func (r *Reconciler) ofCluster(ctx context.Context, cluster client.Object) []reconcile.Request {
	chains := watch.All(ctx, r.Client, &v1alpha1.BackupChainList{}, cluster.GetNamespace())
	return append(chains, r.ofPVCs(ctx, "", func(pvc *corev1.PersistentVolumeClaim) bool { return r.mayFollow(ctx, pvc) })...)
}
