package manifest

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	// LabelDrill is on a drill's PVC and pods. It holds the cluster's UUID.
	LabelDrill = "ballast.simplyblock.io/drill"
	// AnnotationDrillHeartbeat is on a drill's PVC, and changes every few seconds while the drill runs.
	AnnotationDrillHeartbeat = "ballast.simplyblock.io/drill-heartbeat"
	// CanaryContainer is the only one of a drill's pod.
	CanaryContainer = "canary"
	// imageGroup is that of the user in Ballast's image.
	imageGroup = 65532
)

// CanaryMeta names a drill's PVC, or with a suffix one of its pods. A cluster has one such name, so it has one drill at a time.
func CanaryMeta(cluster *v1alpha1.StorageCluster, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: fmt.Sprintf("ballast-drill-%.8s%s", cluster.Status.UUID, suffix),
		Labels: map[string]string{LabelDrill: cluster.Status.UUID},
	}
}

// CanaryPVC is a drill's volume. It has a filesystem, since most container runtimes keep a raw device from a pod that is not root.
func CanaryPVC(cluster *v1alpha1.StorageCluster, class string, bytes int64) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: CanaryMeta(cluster, ""),
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(bytes, resource.BinarySI)},
			},
		},
	}
}

// CanaryPod runs `ballast canary` once on a drill's volume, under the restricted Pod Security Standard.
func CanaryPod(meta metav1.ObjectMeta, pvc *corev1.PersistentVolumeClaim, from *v1alpha1.Fitness, args ...string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: meta,
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			ImagePullSecrets:              from.PullSecrets,
			AutomountServiceAccountToken:  new(false),
			TerminationGracePeriodSeconds: new(int64(10)),
			NodeSelector:                  map[string]string{corev1.LabelOSStable: "linux"},
			SecurityContext:               &corev1.PodSecurityContext{FSGroup: new(int64(imageGroup))},
			Containers: []corev1.Container{{
				Name: CanaryContainer, Image: from.Image, ImagePullPolicy: corev1.PullIfNotPresent,
				Command: []string{"/ballast"}, Args: append([]string{"canary", "--file=/canary/blocks", "--seed=" + string(pvc.UID)}, args...),
				Resources: agentResources("16Mi", "64Mi"), SecurityContext: unprivileged(),
				VolumeMounts: []corev1.VolumeMount{{Name: "canary", MountPath: "/canary"}},
			}},
			Volumes: []corev1.Volume{{Name: "canary", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pvc.Name},
			}}},
		},
	}
}
