package requester

import (
	"fmt"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Question is a way to ask Ballast for something. Its value is the annotation that holds the note.
type Question string

// The questions.
const (
	Request  Question = v1alpha1.AnnotationRequestedBy
	Eviction Question = v1alpha1.AnnotationEvictionBy
	Release  Question = v1alpha1.AnnotationReleaseBy
	Override Question = v1alpha1.AnnotationOverrideBy
)

// Wording returns what the object asks in this way, or "" if it does not. A signature covers it, so that it fits nothing else.
func (q Question) Wording(obj client.Object) string {
	annotations := obj.GetAnnotations()
	switch q {
	case Request:
		return requestWording(obj)
	case Eviction:
		return annotations[v1alpha1.AnnotationEvictionAttempt]
	case Release:
		return annotations[v1alpha1.AnnotationRelease]
	case Override:
		if until := annotations[v1alpha1.AnnotationOverrideUntil]; until != "" {
			return words(until, annotations[v1alpha1.AnnotationOverrideReason], annotations[v1alpha1.AnnotationAcceptDataLoss])
		}
	}
	return ""
}

// requestWording stands in for the UID, which an object does not have yet when it is signed.
func requestWording(obj client.Object) string {
	switch o := obj.(type) {
	case *v1alpha1.StorageNodeOps:
		return words(
			"StorageNodeOps",
			o.Action(),
			o.Spec.StorageNodeRef,
			o.Spec.TargetWorkerNode,
			o.Spec.Device,
			fmt.Sprint(ptr.Deref(o.Spec.Force, false)),
		)
	case *v1alpha1.StorageClusterOps:
		return words("StorageClusterOps", o.Action(), o.Spec.ClusterRef)
	case *v1alpha1.VolumeMigration:
		return words("VolumeMigration", o.Spec.PVName, o.Spec.TargetNodeUUID)
	case *v1alpha1.StorageBackup:
		pvc := ptr.Deref(o.Spec.PVCRef, v1alpha1.PVCReference{})
		return words("StorageBackup", o.Spec.ClusterName, pvc.Namespace, pvc.Name)
	case *v1alpha1.BackupSet:
		return words("BackupSet", o.Spec.ClusterName, o.Spec.PolicyName)
	case *v1alpha1.BackupRestore:
		return words("BackupRestore", o.Spec.ClusterName, o.Spec.BackupRef.Name, o.Spec.PVCTemplate.Metadata.Name)
	case *v1alpha1.BackupImport:
		return words("BackupImport", o.Spec.TargetClusterName, o.Spec.SourceBucket, o.Spec.SourceClusterName, o.Spec.SourceBackupID)
	}
	return ""
}

func words(parts ...string) string { return fmt.Sprintf("%q", parts) }
