package manifest

import (
	"crypto/sha256"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Evacuation is the VolumeMigration that moves a PV off the node that op removes.
func Evacuation(op *v1alpha1.StorageNodeOps, pv, target string) *v1alpha1.VolumeMigration {
	name := fmt.Sprintf("drain-%.8s-%s", op.Status.NodeUUID, pv)
	if len(name) > validation.DNS1123SubdomainMaxLength {
		name = fmt.Sprintf("drain-%.8s-%x", op.Status.NodeUUID, sha256.Sum256([]byte(pv)))
	}
	return &v1alpha1.VolumeMigration{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: op.Namespace, Name: name,
			Labels:          map[string]string{v1alpha1.LabelDrainNode: op.Status.NodeUUID},
			Finalizers:      []string{v1alpha1.FinalizerOperation},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(op, v1alpha1.GroupVersion.WithKind("StorageNodeOps"))},
		},
		Spec: v1alpha1.VolumeMigrationSpec{PVName: pv, TargetNodeUUID: target},
	}
}
