package fleet

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// OverdueBackups names the PVCs of a cluster whose backups are overdue.
func OverdueBackups(chains []v1alpha1.BackupChain, cluster string) v1alpha1.Names {
	var pvcs []string
	for _, chain := range chains {
		if chain.Spec.ClusterName == cluster && meta.IsStatusConditionTrue(chain.Status.Conditions, v1alpha1.ConditionOverdue) {
			pvcs = append(pvcs, chain.Status.PVCNamespace+"/"+chain.Status.PVCName)
		}
	}
	return FirstNames(pvcs)
}
