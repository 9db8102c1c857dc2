package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/requester"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=create;patch;delete
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods/status,verbs=patch
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=serviceaccounts,verbs=create
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,verbs=list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,namespace=simplyblock,resources=rolebindings,verbs=create
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,namespace=simplyblock,resources=clusterroles,resourceNames=ballast-node-manager,verbs=bind

const maxVerdict = 4096

func (c *clusterGuards) ensurePermissions(ctx context.Context) error {
	if c.options == nil {
		return nil
	}
	for _, object := range []client.Object{manifest.GuardAccount(c.cluster), manifest.GuardBinding(c.cluster)} {
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
		if apierrors.IsNotFound(err) {
			err = client.IgnoreAlreadyExists(c.Client.Create(ctx, object))
		}
		if err != nil {
			return fmt.Errorf("giving the guards their permissions: %w", err)
		}
	}
	return nil
}

// recordOverrides comes before the releases, so that no crash can hide the use of an override.
func (c *clusterGuards) recordOverrides(ctx context.Context, plans []plan) error {
	for i, w := range c.workers {
		if !plans[i].releasesBecause(whyOverridden) {
			continue
		}
		claimant := c.Claimant(c.cluster, disruption.DrainHolder(w.Name), nil)
		claimant.Notify = func(event status.Event) { c.Events.Emit(event, c.cluster, w.Node) }
		if err := claimant.UseOverride(ctx, *w.override, w.blockers...); err != nil {
			return err
		}
	}
	return nil
}

func (c *clusterGuards) apply(ctx context.Context, w workerGuards, plan plan) error {
	for _, r := range plan.releases {
		before := r.pod.DeepCopy()
		metav1.SetMetaDataAnnotation(&r.pod.ObjectMeta, v1alpha1.AnnotationGuardReleased, r.why)
		if err := c.Client.Patch(ctx, r.pod, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("releasing guard %s: %w", r.pod.Name, err)
		}
		log.FromContext(ctx).Info("Released a guard", "pod", r.pod.Name, "worker", w.Name, "reason", r.why)
	}
	var errs []error
	if plan.create {
		errs = append(errs, c.Client.Create(ctx, manifest.GuardPod(c.cluster, w.Name, c.image, c.PullSecrets)))
	}
	if plan.request {
		sign := c.Notary.Signs(ctx, requester.Eviction, "deletion of the guard on "+w.Name)
		errs = append(errs, disruption.RecordEviction(ctx, c.Client, w.Node, c.Timing.DrainLapse, sign))
	}
	for _, pod := range w.pods {
		switch {
		case slices.Contains(plan.purges, pod):
			errs = append(errs, client.IgnoreNotFound(c.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))))
		case slices.Contains(plan.deletions, pod):
			errs = append(errs, client.IgnoreNotFound(c.Client.Delete(ctx, pod)))
		default:
			errs = append(errs, client.IgnoreNotFound(c.showVerdict(ctx, pod, w.verdict(pod))))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("the guard of %s: %w", w.Name, err)
	}
	return nil
}

func (w workerGuards) verdict(pod *corev1.Pod) corev1.PodCondition {
	verdict := corev1.PodCondition{
		Type: v1alpha1.PodConditionSafeToLose, Status: corev1.ConditionTrue,
		Reason: v1alpha1.ReasonWorkerSafe, Message: w.Name + " could be drained now",
	}
	switch {
	case released(pod):
		verdict.Reason, verdict.Message = v1alpha1.ReasonWorkerReleased, pod.Annotations[v1alpha1.AnnotationGuardReleased]
	case len(w.blockers) > 0:
		verdict.Status, verdict.Reason = corev1.ConditionFalse, v1alpha1.ReasonWorkerHeld
		verdict.Message = status.Shorten(strings.Join(w.blockers, " | "), maxVerdict)
	}
	return verdict
}

// showVerdict patches that one condition, and so leaves the kubelet's alone.
func (c *clusterGuards) showVerdict(ctx context.Context, pod *corev1.Pod, verdict corev1.PodCondition) error {
	changed := pod.DeepCopy()
	conditions := changed.Status.Conditions
	verdict.LastTransitionTime = metav1.Now()
	switch i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == verdict.Type }); {
	case i < 0:
		changed.Status.Conditions = append(changed.Status.Conditions, verdict)
	case conditions[i].Status != verdict.Status:
		conditions[i] = verdict
	case conditions[i].Reason != verdict.Reason || conditions[i].Message != verdict.Message:
		conditions[i].Reason, conditions[i].Message = verdict.Reason, verdict.Message
	default:
		return nil
	}
	// The patch holds only the fields that differ, so on top of a newer verdict it would make a mixed one.
	err := c.Client.Status().Patch(ctx, changed, client.StrategicMergeFrom(pod, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return nil // The newer pod wakes the controller.
	}
	return err
}
