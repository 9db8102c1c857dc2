package manifest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	pathJobDeadlineSeconds = 180
	pathJobTTLSeconds      = 3600
)

// AnnotationSubject holds the Subject of a PathJob.
const AnnotationSubject = "ballast.simplyblock.io/subject"

// AnnotationCheck holds the Check of a PathJob.
const AnnotationCheck = "ballast.simplyblock.io/check"

// PathAction is a subcommand of `ballast paths`.
type PathAction string

// The things that a Job does to a worker's NVMe paths.
const (
	ValidatePaths   PathAction = "validate"
	ReleasePaths    PathAction = "release"
	ConnectPaths    PathAction = "connect"
	PreconnectPaths PathAction = "preconnect"
)

// PathJob runs `ballast paths` on one worker.
type PathJob struct {
	Action PathAction
	Owner  metav1.Object
	// OwnerKind is one of this API's.
	OwnerKind string
	// Subject is the UUID of the backend's migration, node or volume that the Job is for.
	Subject string
	// Occasion tells Jobs for the same subject and worker apart.
	Occasion      string
	Worker, Image string
	PullSecrets   []corev1.LocalObjectReference
	Subsystem     string
	Connections   []v1alpha1.Connection
	// Continued means that the migration may have cut over.
	Continued bool
	// Check is the owner's own record of what the Job vouches for.
	Check string
}

// Name is the same for as long as subject, worker and occasion are.
func (j PathJob) Name() string {
	var prefix string
	switch j.Action {
	case ValidatePaths, ReleasePaths:
		prefix = "vmig-" + string(j.Action)
	case ConnectPaths:
		prefix = "paths-connect"
	case PreconnectPaths:
		prefix = "preconnect" // A Job's name may have 63 characters.
	}
	sum := sha256.Sum256([]byte(j.Worker + "/" + j.Occasion))
	return fmt.Sprintf("%s-%.20s-%.18s-%x", prefix, strings.ReplaceAll(j.Subject, "-", ""), ShortHost(j.Worker), sum[:4])
}

// Build returns the Job.
func (j PathJob) Build() (*batchv1.Job, error) {
	connections, err := json.Marshal(j.Connections)
	if err != nil {
		return nil, fmt.Errorf("encoding the paths: %w", err)
	}
	var retries int32
	if j.Action == ReleasePaths {
		retries = 2
	}
	labels := map[string]string{v1alpha1.LabelPathsFor: string(j.Owner.GetUID())}
	annotations := map[string]string{AnnotationSubject: j.Subject}
	if j.Check != "" {
		annotations[AnnotationCheck] = j.Check
	}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: j.Owner.GetNamespace(), Name: j.Name(), Labels: labels,
			Annotations:     annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(j.Owner, v1alpha1.GroupVersion.WithKind(j.OwnerKind))},
		},
		Spec: batchv1.JobSpec{
			BackoffLimit: &retries,
			// A drain that evicts the pod has not found anything wrong with the paths.
			PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action: batchv1.PodFailurePolicyActionIgnore,
				OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{
					{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue},
				},
			}}},
			ActiveDeadlineSeconds:   new(int64(pathJobDeadlineSeconds)),
			TTLSecondsAfterFinished: new(int32(pathJobTTLSeconds)),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: j.pod([]corev1.EnvVar{
					{Name: "VMIG_SUBSYSTEM_NQN", Value: j.Subsystem},
					{Name: "VMIG_CONNECTIONS", Value: string(connections)},
					{Name: "VMIG_CONTINUED", Value: strconv.FormatBool(j.Continued)},
					{Name: "VMIG_SYS_ROOT", Value: "/host/sys"},
					{Name: "VMIG_DEV_ROOT", Value: "/host/dev"},
				}),
			},
		},
	}, nil
}

func (j PathJob) pod(env []corev1.EnvVar) corev1.PodSpec {
	return corev1.PodSpec{
		// Naming the node skips the scheduler, so that cordoned and tainted workers are served too.
		NodeName:                     j.Worker,
		Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		ImagePullSecrets:             j.PullSecrets,
		HostNetwork:                  true,
		RestartPolicy:                corev1.RestartPolicyNever,
		AutomountServiceAccountToken: new(false),
		Containers: []corev1.Container{{
			Name: "nvme-" + string(j.Action), Image: j.Image, ImagePullPolicy: corev1.PullIfNotPresent,
			Command: []string{"/ballast"}, Args: []string{"paths", string(j.Action)}, Env: env,
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext:          &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
			Resources:                agentResources("16Mi", "256Mi"),
			VolumeMounts:             []corev1.VolumeMount{{Name: "sys", MountPath: "/host/sys"}, {Name: "dev", MountPath: "/host/dev"}},
		}},
		Volumes: []corev1.Volume{
			{Name: "sys", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/sys"}}},
			{Name: "dev", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/dev"}}},
		},
	}
}
