package backupchain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Cluster finds the StorageCluster that an object names: in its namespace, then in the operator's.
// It returns a wait if there is none with a UUID.
func Cluster(ctx context.Context, env deps.Env, namespace, name string) (*v1alpha1.StorageCluster, *operation.Wait, error) {
	namespaces := slices.Compact([]string{namespace, env.Namespace})
	for _, place := range namespaces {
		cluster := &v1alpha1.StorageCluster{}
		switch err := env.Client.Get(ctx, client.ObjectKey{Namespace: place, Name: name}, cluster); {
		case client.IgnoreNotFound(err) != nil:
			return nil, nil, fmt.Errorf("reading the cluster: %w", err)
		case err != nil:
		case cluster.Status.UUID == "":
			return nil, operation.Waiting("StorageCluster %s/%s has no UUID yet; its Ready condition says why", place, name), nil
		default:
			return cluster, nil, nil
		}
	}
	message := fmt.Sprintf(
		"spec.clusterName: no StorageCluster %.253q in namespace %s; create it, or use the right name",
		name,
		strings.Join(namespaces, " or "),
	)
	return nil, &operation.Wait{Message: message, Overdue: true}, nil
}

// ClusterByUUID returns nil if no StorageCluster has the UUID.
func ClusterByUUID(ctx context.Context, cache client.Reader, uuid string) (*v1alpha1.StorageCluster, error) {
	var list v1alpha1.StorageClusterList
	if err := cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the clusters: %w", err)
	}
	for i := range list.Items {
		if uuid != "" && list.Items[i].Status.UUID == uuid {
			return list.Items[i].DeepCopy(), nil
		}
	}
	return nil, nil
}

// PolicyName returns the policy that a PVC asks for, or "".
func PolicyName(pvc client.Object) string {
	annotations := pvc.GetAnnotations()
	return cmp.Or(
		strings.TrimSpace(annotations[v1alpha1.AnnotationBackupPolicy]),
		strings.TrimSpace(annotations[v1alpha1.AnnotationLegacyBackupPolicy]),
	)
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
