package backupchain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// AnnotatedPolicy returns the policy that a PVC's annotation names, or "".
func AnnotatedPolicy(pvc client.Object) string {
	annotations := pvc.GetAnnotations()
	return cmp.Or(strings.TrimSpace(annotations[v1alpha1.AnnotationBackupPolicy]),
		strings.TrimSpace(annotations[v1alpha1.AnnotationLegacyBackupPolicy]))
}

// Selects reports whether a policy's selector picks a PVC.
func Selects(policy *v1alpha1.BackupPolicy, pvc client.Object) bool {
	selector, err := metav1.LabelSelectorAsSelector(policy.Spec.Selector)
	return err == nil && policy.Namespace == pvc.GetNamespace() && selector.Matches(labels.Set(pvc.GetLabels()))
}

// Policies are the BackupPolicies of one namespace, oldest first. They are the cache's own.
type Policies []v1alpha1.BackupPolicy

// PoliciesIn leaves out those that are being deleted.
func PoliciesIn(ctx context.Context, cache client.Reader, namespace string) (Policies, error) {
	var list v1alpha1.BackupPolicyList
	if err := cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the policies: %w", err)
	}
	policies := slices.DeleteFunc(list.Items, func(p v1alpha1.BackupPolicy) bool { return p.DeletionTimestamp != nil })
	slices.SortFunc(policies, func(a, b v1alpha1.BackupPolicy) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return policies, nil
}

// NameFor returns the policy that a PVC of the named cluster follows, or "": that of its annotation, or else the oldest that selects it.
func (p Policies) NameFor(pvc client.Object, cluster string) string {
	if name := AnnotatedPolicy(pvc); name != "" {
		return name
	}
	for i := range p {
		if p[i].Spec.ClusterName == cluster && Selects(&p[i], pvc) {
			return p[i].Name
		}
	}
	return ""
}

// FindPolicy looks in a PVC's namespace, and then in the cluster's. It returns nil if there is none.
func FindPolicy(
	ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster, namespace, name string,
) (*v1alpha1.BackupPolicy, error) {
	for _, namespace := range []string{namespace, cluster.Namespace} {
		policy := &v1alpha1.BackupPolicy{}
		switch err := cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, policy); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("reading the policy: %w", err)
		case policy.DeletionTimestamp != nil:
			return nil, nil
		default:
			return policy, nil
		}
	}
	return nil, nil
}

// Follower is a bound PVC that follows a policy.
type Follower struct {
	PVC string
	// Volume is a UUID.
	Volume string
}

// Followers returns the PVCs of a namespace that follow the named policy in a cluster, by name.
func Followers(ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster, namespace, policy string) ([]Follower, error) {
	policies, err := PoliciesIn(ctx, cache, namespace)
	if err != nil {
		return nil, err
	}
	var pvcs corev1.PersistentVolumeClaimList
	if err := cache.List(ctx, &pvcs, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the PVCs: %w", err)
	}
	var followers []Follower
	for i := range pvcs.Items {
		pvc, pv := &pvcs.Items[i], &corev1.PersistentVolume{}
		if pvc.Status.Phase != corev1.ClaimBound || pvc.DeletionTimestamp != nil || policies.NameFor(pvc, cluster.Name) != policy {
			continue
		}
		if err := cache.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, pv); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the PV of %s: %w", pvc.Name, err)
		}
		if handle, _ := volumes.HandleOf(pv); handle.ClusterID == cluster.Status.UUID {
			followers = append(followers, Follower{PVC: pvc.Name, Volume: handle.VolumeID})
		}
	}
	slices.SortFunc(followers, func(a, b Follower) int { return cmp.Compare(a.PVC, b.PVC) })
	return followers, nil
}
