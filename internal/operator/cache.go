package operator

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
)

// cacheOptions keep other people's objects out of memory. What trim has been through is incomplete,
// so it may be patched but never updated.
func cacheOptions() cache.Options {
	ours := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{manifest.LabelManagedBy: manifest.Manager})}
	return cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&batchv1.Job{}:               {Label: labelled(v1alpha1.LabelPathsFor)},
			&appsv1.DaemonSet{}:          {Label: labelled(manifest.LabelSet)},
			&corev1.ConfigMap{}:          ours,
			&corev1.Service{}:            ours,
			&corev1.ServiceAccount{}:     ours,
			&discoveryv1.EndpointSlice{}: ours,
			&rbacv1.RoleBinding{}:        ours,
			&corev1.Event{}:              {Field: fields.OneTermEqualSelector("reason", topology.EventFailedCreate)},
			// The operator may list no other webhook configuration.
			&admissionv1.MutatingWebhookConfiguration{}:   {Field: fields.OneTermEqualSelector(metav1.ObjectNameField, cert.Mutating)},
			&admissionv1.ValidatingWebhookConfiguration{}: {Field: fields.OneTermEqualSelector(metav1.ObjectNameField, cert.Validating)},
			&corev1.Pod{}:                   {Transform: trim},
			&corev1.Node{}:                  {Transform: trim},
			&corev1.PersistentVolume{}:      {Transform: trim},
			&corev1.PersistentVolumeClaim{}: {Transform: trim},
		},
	}
}

func trim(obj any) (any, error) {
	switch obj := obj.(type) {
	case *corev1.Node:
		obj.ManagedFields, obj.Status.Images = nil, nil
	case *corev1.PersistentVolume:
		obj.ManagedFields, obj.Annotations, obj.Finalizers = nil, nil, nil
		kept := corev1.PersistentVolumeSpec{ClaimRef: obj.Spec.ClaimRef, VolumeMode: obj.Spec.VolumeMode}
		if csi := obj.Spec.CSI; csi != nil {
			kept.CSI = &corev1.CSIPersistentVolumeSource{Driver: csi.Driver, VolumeHandle: csi.VolumeHandle, FSType: csi.FSType}
		}
		obj.Spec, obj.Status = kept, corev1.PersistentVolumeStatus{Phase: obj.Status.Phase}
	case *corev1.PersistentVolumeClaim:
		// All annotations stay: a patch that took away the last one known would erase the others too.
		obj.ManagedFields, obj.Finalizers = nil, nil
		obj.Spec.Resources, obj.Status = corev1.VolumeResourceRequirements{}, corev1.PersistentVolumeClaimStatus{Phase: obj.Status.Phase}
	case *corev1.Pod:
		obj.ManagedFields = nil
		if obj.Spec.NodeName != "" {
			obj.Spec.Affinity = nil
		}
		obj.Spec = corev1.PodSpec{
			Affinity:     obj.Spec.Affinity,
			NodeName:     obj.Spec.NodeName,
			NodeSelector: obj.Spec.NodeSelector,
			Containers:   engineImages(obj),
			Volumes: slices.Clone(slices.DeleteFunc(obj.Spec.Volumes, func(v corev1.Volume) bool {
				return v.PersistentVolumeClaim == nil && v.Ephemeral == nil
			})),
		}
		obj.Status = corev1.PodStatus{
			Phase: obj.Status.Phase, Reason: obj.Status.Reason, Message: obj.Status.Message, PodIP: obj.Status.PodIP,
			Conditions: obj.Status.Conditions, ContainerStatuses: obj.Status.ContainerStatuses,
			InitContainerStatuses: obj.Status.InitContainerStatuses,
		}
	}
	return obj, nil
}

// engineImages keeps the names and images of an SPDK pod's containers, and nothing of any other pod's.
func engineImages(pod *corev1.Pod) (kept []corev1.Container) {
	if pod.Labels[manifest.LabelRole] == manifest.SPDKRole {
		for _, container := range pod.Spec.Containers {
			kept = append(kept, corev1.Container{Name: container.Name, Image: container.Image})
		}
	}
	return kept
}

func labelled(key string) labels.Selector {
	requirement, err := labels.NewRequirement(key, selection.Exists, nil)
	if err != nil {
		panic(err) // The keys are constants.
	}
	return labels.NewSelector().Add(*requirement)
}
