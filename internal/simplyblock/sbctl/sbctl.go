// Package sbctl runs simplyblock's command line, each command in a pod of its own that is a copy of the control plane's admin pod.
// Unlike an exec, such a pod needs no further right than to read one Deployment, and it goes on if the operator dies.
package sbctl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups=apps,namespace=simplyblock,resources=deployments,resourceNames=simplyblock-admin-control,verbs=get
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=create;delete

const (
	adminDeployment = "simplyblock-admin-control"
	adminContainer  = "simplyblock-control"

	labelCluster = "ballast.simplyblock.io/command-for"
	// deadlineSeconds outlasts a restart whose pod never comes up, after which the backend cleans up by itself.
	deadlineSeconds = 1800
	maxFailure      = 300
	silenceLimit    = time.Minute
)

// Pods is a simplyblock.CommandLine.
type Pods struct {
	Writer client.Writer
	// Live must not be a cache, which could hide a command under way.
	Live client.Reader
	// Namespace is the control plane's.
	Namespace string
}

// IsCommand reports whether a pod runs a command.
func IsCommand(pod client.Object) bool { return labels.Set(pod.GetLabels()).Has(labelCluster) }

// Run begins a command, or tells how it has ended.
func (p Pods) Run(ctx context.Context, cluster, name string, args ...string) (done bool, err error) {
	pod, key := &corev1.Pod{}, client.ObjectKey{Namespace: p.Namespace, Name: "ballast-sbctl-" + name}
	switch err := p.Live.Get(ctx, key, pod); {
	case apierrors.IsNotFound(err):
		return false, p.begin(ctx, key, cluster, args)
	case err != nil:
		return false, fmt.Errorf("reading pod %s: %w", key, err)
	}
	same := slices.Equal(pod.Spec.Containers[0].Args, args)
	switch ended, failed := outcome(pod); {
	case runs(pod):
		return false, nil
	case !same || pod.DeletionTimestamp != nil || !ended && pod.Status.Phase == corev1.PodRunning:
		return false, p.remove(ctx, pod)
	case failed:
		return false, cmp.Or(p.remove(ctx, pod), fmt.Errorf("%w: sbctl ended with: %s", storage.ErrRefused, failure(pod)))
	case ended:
		err := p.remove(ctx, pod)
		return err == nil, err
	}
	if problem := topology.PodProblem(pod); problem != "" {
		return false, fmt.Errorf("pod %s does not run: %s", key, problem)
	}
	return false, nil
}

// failure says why a command has failed. A refusal ends the log with a warning. After an error, the cleaning up logs more.
func failure(pod *corev1.Pod) string {
	last := topology.PodProblem(pod)
	for _, container := range pod.Status.ContainerStatuses {
		end := container.State.Terminated
		if end == nil || strings.Contains(last, "WARNING") {
			continue
		}
		for _, line := range slices.Backward(strings.Split(end.Message, "\n")) {
			if _, cause, found := strings.Cut(line, "ERROR"); found {
				return status.Shorten(strings.TrimLeft(cause, ": "), maxFailure)
			}
		}
	}
	if strings.Contains(last, "INFO") {
		return "a failure that the end of its log does not explain; look at the events of the node's SPDK pod"
	}
	return last
}

// outcome goes by the container too, since a pod stays Running for a moment after that has ended.
func outcome(pod *corev1.Pod) (ended, failed bool) {
	for _, container := range pod.Status.ContainerStatuses {
		if end := container.State.Terminated; end != nil {
			return true, end.ExitCode != 0
		}
	}
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed, pod.Status.Phase == corev1.PodFailed
}

// runs reports whether a command is under way. The pod on a dead worker stays Running for ever, but is not Ready.
func runs(pod *corev1.Pod) bool {
	silent := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue && time.Since(c.LastTransitionTime.Time) > silenceLimit
	})
	ended, _ := outcome(pod)
	return pod.Status.Phase == corev1.PodRunning && !ended && !silent
}

// End deletes a cluster's pods, but for those that run.
func (p Pods) End(ctx context.Context, cluster string) (bool, error) {
	var pods corev1.PodList
	if err := p.Live.List(ctx, &pods, client.InNamespace(p.Namespace), client.MatchingLabels{labelCluster: cluster}); err != nil {
		return false, fmt.Errorf("listing the pods of sbctl: %w", err)
	}
	ended := true
	for i := range pods.Items {
		if pod := &pods.Items[i]; runs(pod) {
			ended = false
		} else if err := p.remove(ctx, pod); err != nil {
			return false, err
		}
	}
	return ended, nil
}

func (p Pods) begin(ctx context.Context, key client.ObjectKey, cluster string, args []string) error {
	var admin appsv1.Deployment
	if err := p.Live.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: adminDeployment}, &admin); err != nil {
		return fmt.Errorf("reading Deployment %s/%s, which has simplyblock's command line: %w", p.Namespace, adminDeployment, err)
	}
	pod, err := commandPod(&admin, args)
	if err != nil {
		return err
	}
	pod.Namespace, pod.Name, pod.Labels = key.Namespace, key.Name, map[string]string{labelCluster: cluster}
	if err := p.Writer.Create(ctx, pod); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating pod %s: %w", key, err)
	}
	log.FromContext(ctx).Info("Ran the control plane's command line", "pod", key.Name, "args", args)
	return nil
}

// commandPod passes the arguments as they are, with no shell between.
func commandPod(admin *appsv1.Deployment, args []string) (*corev1.Pod, error) {
	spec := admin.Spec.Template.Spec
	i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == adminContainer })
	if i < 0 {
		return nil, fmt.Errorf("the Deployment %s has no container %s, so this version of simplyblock is unknown", admin.Name, adminContainer)
	}
	container := spec.Containers[i]
	container.Command, container.Args = []string{"sbctl"}, args
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	container.Ports, container.LivenessProbe, container.ReadinessProbe, container.StartupProbe = nil, nil, nil, nil

	spec.Containers, spec.RestartPolicy = []corev1.Container{container}, corev1.RestartPolicyNever
	spec.ActiveDeadlineSeconds, spec.TopologySpreadConstraints = new(int64(deadlineSeconds)), nil
	if spec.Affinity != nil {
		spec.Affinity.PodAntiAffinity = nil // It keeps the admin pods apart, and could leave no worker for this one.
	}
	owner := metav1.OwnerReference{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: "Deployment", Name: admin.Name, UID: admin.UID}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{owner}}, Spec: spec}, nil
}

// remove frees the name at once, also on a dead worker. The backend lets only one restart of a node run, should the command live on.
func (p Pods) remove(ctx context.Context, pod *corev1.Pod) error {
	asSeen := client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}
	if err := p.Writer.Delete(ctx, pod, asSeen, client.GracePeriodSeconds(0)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting pod %s: %w", pod.Name, err)
	}
	return nil
}
