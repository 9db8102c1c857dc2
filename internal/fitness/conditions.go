package fitness

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// Conditions turns what is false of a StorageCluster into findings. One that this version does not know is a warning.
func Conditions(cluster *v1alpha1.StorageCluster) (findings []v1alpha1.Finding) {
	remedy := "do as the message says; see: " + describe("StorageCluster", cluster.Namespace, cluster.Name)
	for _, condition := range cluster.Status.Conditions {
		if condition.Status != metav1.ConditionFalse || Routine(condition) {
			continue
		}
		area, grade := v1alpha1.AreaInstallation, Error
		switch condition.Type {
		case v1alpha1.ConditionReady, v1alpha1.ConditionMachinesHeld:
		case v1alpha1.ConditionWorkersProtected, v1alpha1.ConditionNodeGuard:
			area = v1alpha1.AreaBudgets
		case v1alpha1.ConditionWebhookReachable:
			findings = append(findings, WebhookUnreachable(condition.Message))
			continue
		case v1alpha1.ConditionPathsListed:
			area, grade = v1alpha1.AreaPaths, Warning
		case v1alpha1.ConditionWorkersReplaced:
			area = v1alpha1.AreaNodes
		case v1alpha1.ConditionJournalsRestored:
			area = v1alpha1.AreaDisks
		case v1alpha1.ConditionBackupKeysCurrent, v1alpha1.ConditionBackupsIndexed:
			area = v1alpha1.AreaBackups
		default:
			grade = Warning
		}
		findings = append(findings, grade(area, cluster.Name, "not "+condition.Type+": "+cmp.Or(condition.Message, condition.Reason), remedy))
	}
	if cluster.Status.UUID != "" && meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionWorkersProtected) == nil {
		findings = append(findings, Error(v1alpha1.AreaBudgets, cluster.Name,
			"the operator has not said yet whether PodDisruptionBudgets hold the storage workers",
			fmt.Sprintf("wait for it; see: kubectl -n %s get poddisruptionbudgets", cluster.Namespace)))
	}
	return findings
}

// Routine reports whether a false condition of a StorageCluster tells nothing of its own. The nodes tell what an impaired cluster lacks,
// and a realignment follows every migration.
func Routine(condition metav1.Condition) bool {
	switch condition.Type {
	case v1alpha1.ConditionDataAligned, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled:
		return true
	}
	return condition.Reason == v1alpha1.ReasonClusterImpaired
}

// Stalled has a warning for a StorageNodeSet or StoragePool that needs a person.
func Stalled(kind string, obj status.Object) []v1alpha1.Finding {
	if !meta.IsStatusConditionTrue(obj.Standard().Conditions, v1alpha1.ConditionStalled) {
		return nil
	}
	return []v1alpha1.Finding{Warning(v1alpha1.AreaInstallation, obj.GetName(),
		fmt.Sprintf("%s %s is stalled: %s", kind, obj.GetName(), status.Ready(obj).Message), describe(kind, obj.GetNamespace(), obj.GetName()))}
}
