package manifest

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	annotationBegan    = "ballast.simplyblock.io/began"
	annotationBaseline = "ballast.simplyblock.io/baseline"

	// probeDeadline covers pulling the image and five runs of fio, but not the pauses between them.
	probeDeadline  = 6 * time.Minute
	baselinePauses = 4
)

// ProbeJob runs `ballast probe` on a storage node's own worker.
type ProbeJob struct {
	Node    *v1alpha1.StorageNode
	Cluster types.UID
	Image   string
	// Path leads to the node's benchmark volume.
	Path     v1alpha1.Connection
	Baseline bool
	// Pause separates the samples of a baseline.
	Pause       time.Duration
	Began       time.Time
	PullSecrets []corev1.LocalObjectReference
}

// Build returns the Job. All probes of a node bear one name, since two at once spoil each other.
func (p ProbeJob) Build() (*batchv1.Job, error) {
	job, err := PathJob{
		Owner: p.Node, OwnerKind: "StorageNode", Subject: p.Node.Status.UUID,
		Worker: p.Node.Spec.WorkerNode, Image: p.Image, PullSecrets: p.PullSecrets,
		Subsystem: p.Path.NQN, Connections: []v1alpha1.Connection{p.Path},
	}.Build()
	if err != nil {
		return nil, fmt.Errorf("building a probe: %w", err)
	}
	job.Name = "ballast-probe-" + p.Node.Status.UUID
	job.Labels[v1alpha1.LabelProbeOf], job.Spec.Template.Labels[v1alpha1.LabelProbeOf] = string(p.Cluster), string(p.Cluster)
	job.Annotations[annotationBegan] = p.Began.UTC().Format(time.RFC3339Nano)
	job.Spec.ActiveDeadlineSeconds = new(int64((probeDeadline + baselinePauses*p.Pause).Seconds()))

	container := &job.Spec.Template.Spec.Containers[0]
	container.Name, container.Args = "probe", []string{"probe", "--termination-log=" + corev1.TerminationMessagePathDefault}
	container.Resources.Limits[corev1.ResourceCPU] = resource.MustParse("2") // A throttled fio would measure the throttling.
	container.Env = append(container.Env, corev1.EnvVar{Name: "VMIG_VALIDATE_RETRY_DELAY", Value: "10s"})
	if p.Baseline {
		job.Annotations[annotationBaseline] = "true"
		container.Args = append(container.Args, "--baseline", "--pause="+p.Pause.String())
	}
	return job, nil
}

// ProbeBegan returns when a probe's Job was made. Unlike the Job's own timestamp it is exact, and
// by the operator's clock.
func ProbeBegan(job *batchv1.Job) time.Time {
	if began, err := time.Parse(time.RFC3339Nano, job.Annotations[annotationBegan]); err == nil {
		return began
	}
	return job.CreationTimestamp.Time
}

// IsBaseline reports whether a probe's Job measures a baseline.
func IsBaseline(job *batchv1.Job) bool { return job.Annotations[annotationBaseline] != "" }
