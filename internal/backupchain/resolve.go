package backupchain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Cluster finds the StorageCluster that an object names: in the object's namespace, then in the operator's. It returns a wait while the
// cluster has no UUID, and stalls if there is none.
func Cluster(ctx context.Context, env deps.Env, namespace, name string) (*v1alpha1.StorageCluster, error) {
	namespaces := slices.Compact([]string{namespace, env.Namespace})
	for _, namespace := range namespaces {
		cluster := &v1alpha1.StorageCluster{}
		switch err := env.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, cluster); {
		case apierrors.IsNotFound(err):
			continue
		case err != nil:
			return nil, fmt.Errorf("reading the cluster: %w", err)
		case cluster.Status.UUID == "":
			return nil, status.Progressing("StorageCluster %s/%s has no UUID yet; its Ready condition says why", namespace, name)
		}
		return cluster, nil
	}
	return nil, status.Stalled(v1alpha1.ReasonProgressing,
		"spec.clusterName: no StorageCluster %.253q in namespace %s; create it, or use the right name", name, strings.Join(namespaces, " or "))
}

// ClusterByUUID returns nil if no StorageCluster has the UUID.
func ClusterByUUID(ctx context.Context, cache client.Reader, uuid string) (*v1alpha1.StorageCluster, error) {
	cluster, err := sharedCluster(ctx, cache, uuid)
	return cluster.DeepCopy(), err
}

// NamespaceOf returns the namespace of the cluster with a UUID, or "". It is cheap enough to be asked for every PV.
func NamespaceOf(ctx context.Context, cache client.Reader, uuid string) string {
	if cluster, _ := sharedCluster(ctx, cache, uuid); cluster != nil {
		return cluster.Namespace
	}
	return ""
}

// sharedCluster returns the cache's own object, which must not be changed.
func sharedCluster(ctx context.Context, cache client.Reader, uuid string) (*v1alpha1.StorageCluster, error) {
	var list v1alpha1.StorageClusterList
	if err := cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the clusters: %w", err)
	}
	for i := range list.Items {
		if uuid != "" && list.Items[i].Status.UUID == uuid {
			return &list.Items[i], nil
		}
	}
	return nil, nil
}

// CheckVolumeID refuses a PVC whose annotation names another volume than its PV does.
func CheckVolumeID(pvc *corev1.PersistentVolumeClaim, volume string) error {
	for _, key := range []string{v1alpha1.AnnotationLvolID, v1alpha1.AnnotationLegacyLvolID} {
		if id, _ := storage.ParseUUID(pvc.Annotations[key]); pvc.Annotations[key] != "" && id != volume {
			return fmt.Errorf("annotation %s of PVC %s is not its volume's UUID, %s; correct or remove it", key, pvc.Name, volume)
		}
	}
	return nil
}

// Rules parses a policy's spec.
func Rules(spec v1alpha1.BackupPolicySpec) (rules retention.Rules, err error) {
	rules.MaxVersions = spec.MaxVersions
	if _, err := metav1.LabelSelectorAsSelector(spec.Selector); err != nil {
		return retention.Rules{}, fmt.Errorf("spec.selector: %w", err)
	}
	if rules.Tiers, err = retention.ParseSchedule(spec.Schedule); err != nil {
		return retention.Rules{}, fmt.Errorf("spec.schedule: %w", err)
	}
	if rules.MaxAge, err = retention.ParseSpan(spec.MaxAge); err != nil {
		return retention.Rules{}, fmt.Errorf("spec.maxAge: %w", err)
	}
	if rules.TestInterval, err = retention.ParseSpan(spec.TestRestoreInterval); err != nil {
		return retention.Rules{}, fmt.Errorf("spec.testRestoreInterval: %w", err)
	}
	return rules, nil
}

// AwaitedBackup returns the name of the StorageBackup that an unbound PVC asks to be filled from, or "".
func AwaitedBackup(pvc *corev1.PersistentVolumeClaim) string {
	ref := pvc.Spec.DataSourceRef
	if ref == nil || ref.Kind != "StorageBackup" || ptr.Deref(ref.APIGroup, "") != v1alpha1.GroupVersion.Group ||
		pvc.Spec.VolumeName != "" || pvc.DeletionTimestamp != nil {
		return ""
	}
	return ref.Name
}
