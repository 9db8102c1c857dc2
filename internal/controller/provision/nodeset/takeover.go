package nodeset

// This file handles the storage plane as simplyblock's operator leaves it.

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// inheritedPrefix starts annotationFingerprint on a DaemonSet that still has its inherited pod template.
const inheritedPrefix = "inherited-"

// get reads an object from the cache, or else from the API server. The cache selects by Ballast's
// label, which an object of simplyblock's operator lacks until it is first applied.
func get(ctx context.Context, env deps.Env, key client.ObjectKey, obj client.Object) (found bool, err error) {
	err = env.Client.Get(ctx, key, obj)
	if apierrors.IsNotFound(err) {
		err = env.Live.Get(ctx, key, obj)
	}
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading %s: %w", key.Name, err)
	}
	return err == nil, nil
}

// takeOver prepares a stored object for server-side apply, which removes only fields that Ballast
// owns. So Ballast becomes the owner of the content that others wrote without apply: simplyblock's
// operator, an earlier release of Ballast, or a person.
func takeOver(ctx context.Context, c client.Client, stored client.Object) error {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(stored, contentManagers(stored), fieldOwner)
	if err == nil && patch != nil {
		err = c.Patch(ctx, stored, client.RawPatch(types.JSONPatchType, patch))
	}
	if err != nil {
		return fmt.Errorf("taking over the fields of %s: %w", stored.GetName(), err)
	}
	return removeOwners(ctx, c, stored)
}

// restoreMetadata puts back the labels and annotations that an apply has removed. takeOver can only take all of a manager's
// fields, and with them whatever that manager had added for another purpose.
func restoreMetadata(ctx context.Context, c client.Client, before client.Object, applied *unstructured.Unstructured) error {
	restored := applied.DeepCopy()
	if all := labels.Merge(before.GetLabels(), applied.GetLabels()); len(all) > len(applied.GetLabels()) {
		restored.SetLabels(all)
	}
	restored.SetAnnotations(labels.Merge(before.GetAnnotations(), applied.GetAnnotations()))
	if equality.Semantic.DeepEqual(restored, applied) {
		return nil
	}
	if err := c.Patch(ctx, restored, client.MergeFrom(applied)); err != nil {
		return fmt.Errorf("restoring the labels and annotations of %s: %w", applied.GetName(), err)
	}
	return nil
}

// contentManagers names the field managers that wrote an object's content. Those that only added a
// label, an annotation or a service account's pull secret keep their fields.
func contentManagers(obj client.Object) sets.Set[string] {
	managers := sets.New[string]()
	for _, entry := range obj.GetManagedFields() {
		var fields map[string]json.RawMessage
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		if sets.KeySet(fields).HasAny("f:spec", "f:data", "f:endpoints") {
			managers.Insert(entry.Manager)
		}
	}
	return managers
}

// removeOwners clears the owner references, through which a deleted set would take the plane along.
func removeOwners(ctx context.Context, c client.Client, stored client.Object) error {
	if len(stored.GetOwnerReferences()) == 0 {
		return nil
	}
	if err := c.Patch(ctx, stored, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"ownerReferences":null}}`))); err != nil {
		return fmt.Errorf("removing the owners of %s: %w", stored.GetName(), err)
	}
	log.FromContext(ctx).Info("Removed the owners of an object of the storage plane", "object", client.ObjectKeyFromObject(stored))
	return nil
}

// keepsInheritedTemplate reports whether the DaemonSet has the pod template of simplyblock's operator,
// and nothing has changed since the takeover. The template then stays, so a takeover replaces no pod.
func keepsInheritedTemplate(stored, want *appsv1.DaemonSet) bool {
	recorded := stored.Annotations[annotationFingerprint]
	if recorded != "" && recorded != inheritedPrefix+fingerprint(want) {
		return false
	}
	// An installation can change the image and TLS without an edit of the set.
	have, next := &stored.Spec.Template, &want.Spec.Template
	return have.Spec.Containers[0].Image == next.Spec.Containers[0].Image &&
		have.Annotations[manifest.AnnotationTLSRevision] == next.Annotations[manifest.AnnotationTLSRevision] &&
		sameTLS(have, next)
}

// adoptDaemonSet takes a DaemonSet over without touching its pod template.
func adoptDaemonSet(ctx context.Context, c client.Client, stored, want *appsv1.DaemonSet) error {
	adopted := stored.DeepCopy()
	adopted.OwnerReferences = nil
	adopted.Labels = labels.Merge(stored.Labels, want.Labels)
	adopted.Spec.UpdateStrategy = want.Spec.UpdateStrategy
	metav1.SetMetaDataAnnotation(&adopted.ObjectMeta, annotationFingerprint, inheritedPrefix+fingerprint(want))
	if equality.Semantic.DeepEqual(adopted, stored) {
		return nil
	}
	if err := c.Patch(ctx, adopted, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing %s: %w", stored.Name, err)
	}
	log.FromContext(ctx).Info("Adopted a DaemonSet, and kept its pod template", "daemonSet", stored.Name)
	return nil
}

// hasInheritedPod reports whether simplyblock's operator put the worker into the plane. Its
// storage-node pod may be in the middle of a request, so it is not replaced for a new configuration.
func (w planeWorker) hasInheritedPod() bool {
	return w.labelled && !metav1.HasAnnotation(w.worker.ObjectMeta, v1alpha1.AnnotationAgentConfig)
}
