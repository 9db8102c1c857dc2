package kubecontrollers

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

const labelTemplateGeneration = "pod-template-generation"

// daemonTolerations are added to the pods of every DaemonSet.
var daemonTolerations = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
}

type daemonSets struct{ clients }

// Reconcile makes one change to a DaemonSet's pods, or else brings its status up to date.
func (c daemonSets) Reconcile(ctx context.Context, set *appsv1.DaemonSet) (reconcile.Result, error) {
	// Mostly there is nothing to do, and the cache is enough to see that.
	change, err := c.nextChange(ctx, c.Client, set)
	if err == nil && change != nil {
		change, err = c.nextChange(ctx, c.live, set)
	}
	if err != nil || change == nil {
		return done(err)
	}
	return done(change())
}

// nextChange returns nil if the DaemonSet needs none.
func (c daemonSets) nextChange(ctx context.Context, from client.Reader, set *appsv1.DaemonSet) (func() error, error) {
	workers, err := c.sortedNodes(ctx)
	if err != nil || set.DeletionTimestamp != nil {
		return nil, err
	}
	pods, err := podsOf(ctx, from, set, set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	template := set.Spec.Template.DeepCopy()
	template.Spec.Tolerations = append(template.Spec.Tolerations, daemonTolerations...)
	template.Labels = labels.Merge(template.Labels, labels.Set{labelTemplateGeneration: set.Annotations[appsv1.DeprecatedTemplateGeneration]})
	status := appsv1.DaemonSetStatus{ObservedGeneration: set.Generation}
	var outdated *corev1.Pod
	for _, node := range workers {
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
		switch {
		case i < 0 && fits(&template.Spec, &node):
			template.Spec.NodeName = node.Name
			return func() error { return c.createPod(ctx, set, template) }, nil
		case i < 0:
			continue
		case pods[i].DeletionTimestamp == nil && (!hasLabels(&node, &template.Spec) || pods[i].Status.Phase == corev1.PodFailed):
			return func() error { return c.Delete(ctx, &pods[i]) }, nil
		case pods[i].Labels[labelTemplateGeneration] == template.Labels[labelTemplateGeneration]:
			status.UpdatedNumberScheduled++
		default:
			outdated = &pods[i]
		}
		status.DesiredNumberScheduled++
		status.CurrentNumberScheduled++
		if apiserver.IsReady(&pods[i]) {
			status.NumberReady++
			status.NumberAvailable++
		}
	}
	rolling := set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType
	if rolling && outdated != nil && status.NumberReady == status.DesiredNumberScheduled {
		return func() error { return c.Delete(ctx, outdated) }, nil
	}
	if equality.Semantic.DeepEqual(set.Status, status) {
		return nil, nil
	}
	return func() error {
		set.Status = status
		return c.Status().Update(ctx, set)
	}, nil
}

func podsOf(ctx context.Context, from client.Reader, owner client.Object, selector *metav1.LabelSelector) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := from.List(ctx, &pods, client.InNamespace(owner.GetNamespace()), client.MatchingLabels(selector.MatchLabels))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, owner) }), err
}

func (c clients) createPod(ctx context.Context, owner client.Object, template *corev1.PodTemplateSpec) error {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = owner.GetNamespace(), owner.GetName()+"-"
	if err := controllerutil.SetControllerReference(owner, pod, c.Scheme()); err != nil {
		return err
	}
	err := c.Create(ctx, pod)
	if apierrors.IsForbidden(err) {
		return errors.Join(err, c.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: pod.GenerateName},
			InvolvedObject: corev1.ObjectReference{Namespace: pod.Namespace, Name: owner.GetName(), UID: owner.GetUID()},
			Reason:         "FailedCreate", Message: "Error creating: " + err.Error(), LastTimestamp: metav1.Now(),
		}))
	}
	return err
}
