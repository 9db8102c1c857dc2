// Package cause makes the requests that the operator creates name their cause, whether or not its webhook can be reached.
package cause

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/requester"
)

// Replacement begins the cause of a relocation that replaces a worker.
const Replacement = "replacement: "

// Client signs each request that it creates. Labels and owners can be believed here, since the operator has just set them.
type Client struct {
	client.Client

	Notary *requester.Notary
}

// Create notes the cause on a request, and passes all else through.
func (c Client) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	if requester.Request.Wording(obj) != "" {
		c.Notary.Sign(ctx, obj, requester.Request, cmp.Or(c.causeOf(ctx, obj), "Ballast"))
	}
	return c.Client.Create(ctx, obj, options...)
}

func (c Client) causeOf(ctx context.Context, obj client.Object) string {
	owner, labels := cmp.Or(metav1.GetControllerOf(obj), &metav1.OwnerReference{}).Name, obj.GetLabels()
	switch o := obj.(type) {
	case *v1alpha1.StorageNodeOps:
		if labels[v1alpha1.LabelReplacement] != "" {
			return Replacement + o.Annotations[v1alpha1.AnnotationCause]
		}
	case *v1alpha1.VolumeMigration:
		switch {
		case labels[v1alpha1.LabelDrainNode] != "":
			return "removal StorageNodeOps/" + owner
		case labels[v1alpha1.LabelRebalancer] != "":
			return "rebalancer"
		case labels[v1alpha1.LabelPinnedPV] != "":
			return "pin of the PVC"
		}
	case *v1alpha1.StorageBackup:
		if o.Spec.SetName != "" {
			return "BackupSet/" + o.Spec.SetName
		}
		if labels[v1alpha1.LabelScheduled] == "true" && o.Spec.PVCRef != nil {
			return c.policyOf(ctx, o)
		}
	case *v1alpha1.BackupSet:
		return "BackupPolicy/" + o.Spec.PolicyName
	case *v1alpha1.BackupRestore:
		if !o.Spec.Test {
			return "dataSourceRef of PVC " + owner
		}
		var backup v1alpha1.StorageBackup
		_ = c.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: o.Spec.BackupRef.Name}, &backup) // Without it, no policy is named.
		return c.policyOf(ctx, &backup)
	}
	return ""
}

// policyOf names the policy that protects a backup's PVC.
func (c Client) policyOf(ctx context.Context, backup *v1alpha1.StorageBackup) string {
	const unnamed = "BackupPolicy"
	var pvc corev1.PersistentVolumeClaim
	ref := backup.Spec.PVCRef
	if ref == nil || c.Get(ctx, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, backup.Namespace), Name: ref.Name}, &pvc) != nil {
		return unnamed
	}
	policies, _ := backupchain.PoliciesIn(ctx, c, pvc.Namespace) // Empty on an error.
	if name := policies.NameFor(&pvc, backup.Spec.ClusterName); name != "" {
		return unnamed + "/" + name
	}
	return unnamed
}
