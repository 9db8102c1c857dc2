package operator

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// cacheOptions keep other people's objects out of memory. Cached Pods and Nodes are incomplete, so
// they may be patched but never updated.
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
			&rbacv1.ClusterRoleBinding{}: ours,
			&rbacv1.RoleBinding{}:        ours,
			&corev1.Pod{}:                {Transform: trim},
			&corev1.Node{}:               {Transform: trim},
		},
	}
}

func trim(obj any) (any, error) {
	switch obj := obj.(type) {
	case *corev1.Node:
		obj.ManagedFields, obj.Status.Images = nil, nil
	case *corev1.Pod:
		obj.ManagedFields = nil
		obj.Spec = corev1.PodSpec{NodeName: obj.Spec.NodeName, NodeSelector: obj.Spec.NodeSelector, Volumes: slices.Clone(slices.DeleteFunc(obj.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim == nil && v.Ephemeral == nil
		}))}
		obj.Status = corev1.PodStatus{
			Phase: obj.Status.Phase, Reason: obj.Status.Reason, Message: obj.Status.Message, PodIP: obj.Status.PodIP,
			Conditions: obj.Status.Conditions, ContainerStatuses: obj.Status.ContainerStatuses,
		}
	}
	return obj, nil
}

func labelled(key string) labels.Selector {
	requirement, err := labels.NewRequirement(key, selection.Exists, nil)
	if err != nil {
		panic(err) // The keys are constants.
	}
	return labels.NewSelector().Add(*requirement)
}
