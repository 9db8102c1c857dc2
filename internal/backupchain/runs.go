package backupchain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// NewRun returns the StorageBackup for one PVC in one run of a policy. Its name makes a repeat harmless. Nothing of the policy's
// metadata is copied, so Git never prunes it.
func NewRun(policy *v1alpha1.BackupPolicy, namespace, pvc, name string) *v1alpha1.StorageBackup {
	return &v1alpha1.StorageBackup{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Finalizers: []string{v1alpha1.FinalizerBackup}},
		Spec: v1alpha1.StorageBackupSpec{
			ClusterName:           policy.Spec.ClusterName,
			PVCRef:                &v1alpha1.PVCReference{Name: pvc},
			ActiveDeadlineSeconds: policy.Spec.ActiveDeadlineSeconds,
		},
	}
}

// MarkScheduled lets the policy thin a new backup. id tells its snapshot from all others in the cluster.
func MarkScheduled(backup *v1alpha1.StorageBackup, id string) {
	backup.Labels = map[string]string{v1alpha1.LabelScheduled: "true"}
	backup.Spec.SnapshotName = ScheduledPrefix + id
}

// RunName names an object of a run after its subject, its time, and the start of an ID that tells namesakes apart.
func RunName(subject string, at time.Time, id string) string {
	return fmt.Sprintf("%s-%s-%.4s", strings.TrimRight(fmt.Sprintf("%.200s", subject), ".-"), at.UTC().Format("20060102-1504"), id)
}

// SetsOf returns the BackupSets of a policy in a namespace, newest first. Callers must not change them.
func SetsOf(ctx context.Context, reader client.Reader, namespace, policy string) ([]v1alpha1.BackupSet, error) {
	var list v1alpha1.BackupSetList
	if err := reader.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the BackupSets: %w", err)
	}
	found := slices.DeleteFunc(list.Items, func(set v1alpha1.BackupSet) bool { return set.Spec.PolicyName != policy })
	slices.SortFunc(found, func(a, b v1alpha1.BackupSet) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	return found, nil
}

// Application reports whether a policy treats its PVCs in a namespace as one application, of which only whole sets are of use.
func Application(policy *v1alpha1.BackupPolicy, namespace string) bool {
	return policy.Namespace == namespace && (policy.Spec.Selector != nil || policy.Spec.Hooks != nil)
}
