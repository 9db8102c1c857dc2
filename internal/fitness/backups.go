package fitness

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// Remembered is how long work that has failed stays a finding, counted from its creation.
const Remembered = 24 * time.Hour

// Chain judges a volume's backups as a whole: their age, and whether they would restore.
func Chain(chain *v1alpha1.BackupChain) []v1alpha1.Finding {
	conditions, ready := chain.Status.Conditions, status.Ready(chain)
	overdue := meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionOverdue)
	if !overdue && !meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled) {
		return nil
	}
	pvc, grade := chain.Status.PVCNamespace+"/"+chain.Status.PVCName, Error
	remedy := describe("BackupChain", chain.Namespace, chain.Name)
	switch ready.Reason {
	case v1alpha1.ReasonBackupOverdue:
		remedy = "kubectl ballast backup create " + pvc
	// A mistake in one tenant's policy says nothing of the cluster.
	case v1alpha1.ReasonChainGrowing, v1alpha1.ReasonPolicyUnusable, v1alpha1.ReasonBackupsRefused, v1alpha1.ReasonForeignPolicy:
		grade = Warning
	}
	cause := fmt.Sprintf("the backups of %s need attention (%s): %s", pvc, ready.Reason, ready.Message)
	return []v1alpha1.Finding{grade(v1alpha1.AreaBackups, pvc, cause, remedy)}
}

// Backup judges one backup. A failure no longer counts once its volume has a later good one; lastGood is as in the BackupChain.
func Backup(backup *v1alpha1.StorageBackup, lastGood string, now time.Time) []v1alpha1.Finding {
	name, st, created := backup.Namespace+"/"+backup.Name, backup.Status, backup.CreationTimestamp.Time
	see := describe("StorageBackup", backup.Namespace, backup.Name)
	good, _ := time.Parse(time.RFC3339, lastGood) // "never" is the zero time.
	switch {
	case st.Phase.Open():
		cause := fmt.Sprintf("backup %s has not ended: %s", name, cmp.Or(st.Message, string(st.Phase)))
		return []v1alpha1.Finding{Warning(v1alpha1.AreaBackups, name, cause, "wait for it; see: "+see)}
	case st.Phase != v1alpha1.BackupFailed || good.After(created) || now.Sub(created) > Remembered:
		return nil
	}
	// One that never reached a volume is a mistake in its request, and says nothing of the cluster.
	grade := Error
	if st.LvolID == "" {
		grade = Warning
	}
	return []v1alpha1.Finding{grade(v1alpha1.AreaBackups, name, fmt.Sprintf("backup %s failed: %s", name, st.Message),
		"mend the cause, and back the PVC up again with kubectl ballast backup create; see: "+see)}
}

// Restore has a warning for a restore that runs, or has failed lately.
func Restore(restore *v1alpha1.BackupRestore, now time.Time) []v1alpha1.Finding {
	name, st := restore.Namespace+"/"+restore.Name, restore.Status
	verb := "has not ended"
	switch {
	case st.Phase == v1alpha1.RestoreDone, st.Phase == v1alpha1.RestoreFailed && now.Sub(restore.CreationTimestamp.Time) > Remembered:
		return nil
	case st.Phase == v1alpha1.RestoreFailed:
		verb = "failed"
	}
	return []v1alpha1.Finding{Warning(v1alpha1.AreaBackups, name,
		fmt.Sprintf("restore %s %s: %s", name, verb, cmp.Or(st.Message, string(st.Phase))),
		describe("BackupRestore", restore.Namespace, restore.Name))}
}
