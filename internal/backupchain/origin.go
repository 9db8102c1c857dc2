package backupchain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	maxLabels     = 100
	maxAnnotation = 253
)

// keptAnnotations are prefixes. Other annotations belong to Kubernetes, to deployment tools, or to one cluster's nodes.
var keptAnnotations = []string{
	v1alpha1.AnnotationBackupPolicy,
	v1alpha1.AnnotationLegacyBackupPolicy,
	"simplyblock.io/qos-",
	"simplybk/qos-",
}

// DescribePVC returns what a backup should remember of a volume's PVC, or nil if the PV or the PVC is gone. It reads the API server,
// since the cache holds too little of them.
func DescribePVC(
	ctx context.Context, env deps.Env, cluster *v1alpha1.StorageCluster, pvName string, volume storage.Volume,
) (*v1alpha1.BackedUpPVC, error) {
	pv, pvc := &corev1.PersistentVolume{}, &corev1.PersistentVolumeClaim{}
	if err := env.Live.Get(ctx, client.ObjectKey{Name: pvName}, pv); err != nil || pv.Spec.ClaimRef == nil {
		return nil, client.IgnoreNotFound(err)
	}
	ref := pv.Spec.ClaimRef
	if err := env.Live.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, pvc); err != nil || pvc.UID != ref.UID {
		return nil, client.IgnoreNotFound(err)
	}
	described := &v1alpha1.BackedUpPVC{
		Namespace: pvc.Namespace, Name: pvc.Name, Labels: pvc.Labels, Annotations: pvc.Annotations,
		StorageClassName: pv.Spec.StorageClassName, AccessModes: pvc.Spec.AccessModes,
		ReclaimPolicy: pv.Spec.PersistentVolumeReclaimPolicy, MountOptions: pv.Spec.MountOptions,
		Parameters: manifest.VolumeParameters(pv.Spec.CSI.VolumeAttributes), Encrypted: manifest.Encrypts(pv.Spec.CSI.VolumeAttributes),
		QoS: v1alpha1.VolumeLimits(volume.QoS),
	}
	var err error
	described.Policy, err = describePolicy(ctx, env, cluster, pvc)
	keys := slices.Sorted(maps.Keys(pvc.Labels))
	for _, key := range keys[min(len(keys), maxLabels):] {
		delete(described.Labels, key)
	}
	maps.DeleteFunc(described.Annotations, func(key, value string) bool {
		return len(value) > maxAnnotation || !slices.ContainsFunc(keptAnnotations, func(kept string) bool { return strings.HasPrefix(key, kept) })
	})
	return described, err
}

func describePolicy(
	ctx context.Context, env deps.Env, cluster *v1alpha1.StorageCluster, pvc *corev1.PersistentVolumeClaim,
) (*v1alpha1.BackedUpPolicy, error) {
	policies, err := PoliciesIn(ctx, env.Client, pvc.Namespace)
	name := policies.NameFor(pvc, cluster.Name)
	if err != nil || name == "" {
		return nil, err
	}
	// A policy that cannot be read or used has its own report, and must not keep a backup from being made.
	policy, _ := FindPolicy(ctx, env.Client, cluster, pvc.Namespace, name)
	if policy == nil || policy.Status.Phase == v1alpha1.PolicyFailed {
		return nil, nil
	}
	var namespace corev1.Namespace
	if err := env.Live.Get(ctx, client.ObjectKey{Name: policy.Namespace}, &namespace); err != nil {
		return nil, fmt.Errorf("reading the policy's namespace: %w", err)
	}
	return &v1alpha1.BackedUpPolicy{Namespace: policy.Namespace, NamespaceUID: namespace.UID, Name: name, Spec: policy.Spec}, nil
}
