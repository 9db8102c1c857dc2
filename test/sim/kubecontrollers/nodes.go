package kubecontrollers

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type nodes struct{ clients }

func nodeOfPod(_ context.Context, object client.Object) []reconcile.Request {
	if pod, ok := object.(*corev1.Pod); ok && pod.Spec.NodeName != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: pod.Spec.NodeName}}}
	}
	return nil
}

// Reconcile taints a Node that is cordoned or unreachable, and clears the pods off one that is lost.
func (c nodes) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pods, err := c.podsOn(ctx, request.Name)
	if err != nil {
		return done(err)
	}
	var node corev1.Node
	if err = c.Get(ctx, request.NamespacedName, &node); apierrors.IsNotFound(err) {
		var errs []error
		for i := range pods {
			errs = append(errs, c.forceDelete(ctx, &pods[i]))
		}
		return done(errors.Join(errs...))
	}
	if taints := taintsFor(&node); !equality.Semantic.DeepEqual(taints, node.Spec.Taints) {
		node.Spec.Taints = taints
		return done(c.Update(ctx, &node))
	}
	var result reconcile.Result
	for i := range pods {
		wait, err := c.enforceTaints(ctx, &node, &pods[i])
		if err != nil {
			return done(err)
		}
		if wait > 0 && (result.RequeueAfter == 0 || wait < result.RequeueAfter) {
			result.RequeueAfter = wait
		}
	}
	return result, nil
}

func (c nodes) podsOn(ctx context.Context, node string) (pods []corev1.Pod, err error) {
	var all corev1.PodList
	err = c.List(ctx, &all, client.UnsafeDisableDeepCopy)
	for i := range all.Items {
		if all.Items[i].Spec.NodeName == node {
			pods = append(pods, *all.Items[i].DeepCopy())
		}
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(string(a.UID), string(b.UID)) })
	return pods, err
}

// forceDelete marks the pod as failed first, as Kubernetes' collector does.
func (c nodes) forceDelete(ctx context.Context, pod *corev1.Pod) error {
	if pod.Status.Phase == corev1.PodRunning {
		pod.Status.Phase = corev1.PodFailed
		if err := c.Status().Update(ctx, pod); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return client.IgnoreNotFound(c.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
}

// enforceTaints deletes a pod that no longer tolerates its Node, or returns for how long it still does.
func (c nodes) enforceTaints(ctx context.Context, node *corev1.Node, pod *corev1.Pod) (wait time.Duration, err error) {
	if pod.DeletionTimestamp != nil {
		outOfService := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
		if outOfService && !isReady(node) {
			return 0, c.forceDelete(ctx, pod)
		}
		return 0, nil
	}
	for _, taint := range node.Spec.Taints {
		toleration := tolerationOf(&pod.Spec, taint)
		if taint.Effect != corev1.TaintEffectNoExecute || toleration != nil && toleration.TolerationSeconds == nil {
			continue
		}
		if toleration != nil && taint.TimeAdded != nil {
			wait = time.Until(taint.TimeAdded.Add(time.Duration(*toleration.TolerationSeconds) * time.Second))
		}
		if wait <= 0 {
			return 0, c.Delete(ctx, pod)
		}
	}
	if !isReady(node) {
		err = c.markUnready(ctx, pod)
	}
	return wait, err
}

func (c nodes) markUnready(ctx context.Context, pod *corev1.Pod) error {
	for i := range pod.Status.Conditions {
		if condition := &pod.Status.Conditions[i]; condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			condition.Status, condition.LastTransitionTime = corev1.ConditionFalse, metav1.Now()
			return c.Status().Update(ctx, pod)
		}
	}
	return nil
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// taintsFor returns a Node's taints, with those that Kubernetes keeps brought up to date.
func taintsFor(node *corev1.Node) []corev1.Taint {
	taints := slices.Clone(node.Spec.Taints)
	keep := func(key string, effect corev1.TaintEffect, wanted bool) {
		i := slices.IndexFunc(taints, func(t corev1.Taint) bool { return t.Key == key && t.Effect == effect })
		if wanted && i < 0 {
			taints = append(taints, corev1.Taint{Key: key, Effect: effect, TimeAdded: new(metav1.Now())})
		} else if !wanted && i >= 0 {
			taints = slices.Delete(taints, i, i+1)
		}
	}
	keep(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
	keep(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule, !isReady(node))
	keep(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute, !isReady(node))
	return taints
}
