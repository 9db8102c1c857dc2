package manifest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	pathJobDeadlineSeconds = 180
	pathJobTTLSeconds      = 3600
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

// PathAction is a subcommand of `ballast paths`.
type PathAction string

// The things that a Job does to a worker's NVMe paths.
const (
	ValidatePaths PathAction = "validate"
	ReleasePaths  PathAction = "release"
)

// PathJobName names a Job for one worker and one attempt of a migration. A new occasion, such as
// another consumer, gives a new name.
func PathJobName(action PathAction, migration *v1alpha1.VolumeMigration, worker, occasion string) string {
	id := strings.ReplaceAll(migration.Status.MigrationUUID, "-", "")
	host, _, _ := strings.Cut(worker, ".")
	sum := sha256.Sum256([]byte(worker + "/" + occasion))
	return fmt.Sprintf("vmig-%s-%.20s-%.18s-%x", action, id, host, sum[:4])
}

// PathJob connects and checks a migration's new paths on one worker, or releases them.
func PathJob(action PathAction, migration *v1alpha1.VolumeMigration, name, worker, image string) (*batchv1.Job, error) {
	connections, err := json.Marshal(migration.Status.Connections)
	if err != nil {
		return nil, fmt.Errorf("encoding the paths: %w", err)
	}
	var retries int32
	if action == ReleasePaths {
		retries = 2
	}
	labels := map[string]string{v1alpha1.LabelMigration: string(migration.UID)}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: migration.Namespace, Name: name, Labels: labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(migration, v1alpha1.GroupVersion.WithKind("VolumeMigration"))},
		},
		Spec: batchv1.JobSpec{
			BackoffLimit:            &retries,
			ActiveDeadlineSeconds:   new(int64(pathJobDeadlineSeconds)),
			TTLSecondsAfterFinished: new(int32(pathJobTTLSeconds)),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: pathPod(action, worker, image, []corev1.EnvVar{
					{Name: "VMIG_SUBSYSTEM_NQN", Value: migration.Status.SubsystemNQN},
					{Name: "VMIG_CONNECTIONS", Value: string(connections)},
					{Name: "VMIG_CONTINUED", Value: strconv.FormatBool(migration.Status.Phase == v1alpha1.MigrationRunning)},
					{Name: "VMIG_SYS_ROOT", Value: "/host/sys"},
					{Name: "VMIG_DEV_ROOT", Value: "/host/dev"},
				}),
			},
		},
	}, nil
}

func pathPod(action PathAction, worker, image string, env []corev1.EnvVar) corev1.PodSpec {
	return corev1.PodSpec{
		// Naming the node skips the scheduler, so that cordoned and tainted workers are served too.
		NodeName:                     worker,
		Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		HostNetwork:                  true,
		RestartPolicy:                corev1.RestartPolicyNever,
		AutomountServiceAccountToken: new(false),
		Containers: []corev1.Container{{
			Name: "nvme-" + string(action), Image: image, ImagePullPolicy: corev1.PullIfNotPresent,
			Command: []string{"/ballast"}, Args: []string{"paths", string(action)}, Env: env,
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext:          &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
			// No CPU is requested: a kubelet whose CPU is fully booked would reject the pod.
			Resources:    corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("16Mi")}},
			VolumeMounts: []corev1.VolumeMount{{Name: "sys", MountPath: "/host/sys"}, {Name: "dev", MountPath: "/host/dev"}},
		}},
		Volumes: []corev1.Volume{
			{Name: "sys", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/sys"}}},
			{Name: "dev", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/dev"}}},
		},
	}
}
