package kubecontrollers

import (
	"context"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/sandbox/csi"
)

type scheduler struct{ clients }

// Reconcile puts a pod on the first Node that suits it and its volumes.
func (c scheduler) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if pod.Spec.NodeName != "" || len(pod.Spec.SchedulingGates) > 0 {
		return done(nil)
	}
	candidates, err := c.sortedNodes(ctx)
	if err != nil {
		return done(err)
	}
	candidates = slices.DeleteFunc(candidates, func(node corev1.Node) bool { return !fits(&pod.Spec, &node) })
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && len(candidates) > 0 {
			if candidates, err = c.reaching(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: source.ClaimName}, candidates); err != nil {
				return done(err)
			}
		}
	}
	if len(candidates) == 0 {
		return done(nil)
	}
	pod.Spec.NodeName = candidates[0].Name
	return done(c.Update(ctx, pod))
}

func (c clients) sortedNodes(ctx context.Context) ([]corev1.Node, error) {
	var list corev1.NodeList
	err := c.List(ctx, &list)
	slices.SortFunc(list.Items, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, err
}

// reaching returns the candidates that can use a PVC. For an unbound one it selects a Node, and returns none.
func (c scheduler) reaching(ctx context.Context, key client.ObjectKey, candidates []corev1.Node) ([]corev1.Node, error) {
	var pvc corev1.PersistentVolumeClaim
	if err := c.Get(ctx, key, &pvc); err != nil {
		return nil, err
	}
	if pvc.Status.Phase != corev1.ClaimBound {
		if metav1.HasAnnotation(pvc.ObjectMeta, csi.AnnotationSelectedWorker) || pvc.Spec.VolumeName != "" {
			return nil, nil
		}
		metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, csi.AnnotationSelectedWorker, candidates[0].Name)
		return nil, c.Update(ctx, &pvc)
	}
	var pv corev1.PersistentVolume
	if err := c.live.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv); err != nil || pv.Spec.NodeAffinity == nil {
		return candidates, err
	}
	return slices.DeleteFunc(candidates, func(node corev1.Node) bool { return !selected(pv.Spec.NodeAffinity.Required, &node) }), nil
}

// selected knows only the operator In, which is what volumes use.
func selected(selector *corev1.NodeSelector, node *corev1.Node) bool {
	unmet := func(r corev1.NodeSelectorRequirement) bool { return !slices.Contains(r.Values, node.Labels[r.Key]) }
	return slices.ContainsFunc(selector.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, unmet)
	})
}

// fits reports whether a new pod may go to a Node.
func fits(spec *corev1.PodSpec, node *corev1.Node) bool {
	repels := func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && tolerationOf(spec, taint) == nil
	}
	return hasLabels(node, spec) && !slices.ContainsFunc(taintsFor(node), repels)
}

func hasLabels(node *corev1.Node, spec *corev1.PodSpec) bool {
	return labels.SelectorFromSet(spec.NodeSelector).Matches(labels.Set(node.Labels))
}

func tolerationOf(spec *corev1.PodSpec, taint corev1.Taint) *corev1.Toleration {
	for i := range spec.Tolerations {
		if spec.Tolerations[i].ToleratesTaint(logr.Discard(), &taint, false) {
			return &spec.Tolerations[i]
		}
	}
	return nil
}
