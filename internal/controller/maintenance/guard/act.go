package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=create;patch;delete
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods/status,verbs=patch
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=serviceaccounts,verbs=create
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,verbs=list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,namespace=simplyblock,resources=rolebindings,verbs=create
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,namespace=simplyblock,resources=clusterroles,resourceNames=ballast-node-manager,verbs=bind

const maxVerdict = 4096

func (p *pass) ensureRights(ctx context.Context) error {
	if p.options == nil {
		return nil
	}
	for _, object := range []client.Object{manifest.GuardAccount(p.cluster), manifest.GuardBinding(p.cluster)} {
		err := p.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
		if apierrors.IsNotFound(err) {
			err = client.IgnoreAlreadyExists(p.Client.Create(ctx, object))
		}
		if err != nil {
			return fmt.Errorf("giving the guards their rights: %w", err)
		}
	}
	return nil
}

// recordOverrides comes before the releases, so that no crash can hide the use of an override.
func (p *pass) recordOverrides(ctx context.Context, plans []plan) error {
	for i, at := range p.posts {
		if !plans[i].releasesBecause(whyOverridden) {
			continue
		}
		before := p.cluster.DeepCopy()
		records := ledger.Record(before.Status.Budget.Overrides, disruption.DrainHolder(at.Name), *at.override, at.blockers, time.Now())
		if equality.Semantic.DeepEqual(records, before.Status.Budget.Overrides) {
			continue
		}
		event := operation.Overridden(records[len(records)-1])
		p.cluster.Status.Budget.Overrides = records
		if err := status.SaveStatus(ctx, p.Client, p.cluster, before); err != nil {
			return err
		}
		p.Events.Emit(event, p.cluster, at.Node)
	}
	return nil
}

func (p *pass) carryOut(ctx context.Context, at post, plan plan) error {
	for _, r := range plan.releases {
		before := r.pod.DeepCopy()
		metav1.SetMetaDataAnnotation(&r.pod.ObjectMeta, v1alpha1.AnnotationGuardReleased, r.why)
		if err := p.Client.Patch(ctx, r.pod, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("releasing guard %s: %w", r.pod.Name, err)
		}
	}
	var errs []error
	if plan.create {
		errs = append(errs, p.Client.Create(ctx, manifest.GuardPod(p.cluster, at.Name, p.Image)))
	}
	if plan.request {
		errs = append(errs, disruption.RecordEviction(ctx, p.Client, at.Node, p.Timing.DrainLapse))
	}
	for _, pod := range at.pods {
		switch {
		case slices.Contains(plan.purges, pod):
			errs = append(errs, client.IgnoreNotFound(p.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))))
		case slices.Contains(plan.deletions, pod):
			errs = append(errs, client.IgnoreNotFound(p.Client.Delete(ctx, pod)))
		default:
			errs = append(errs, client.IgnoreNotFound(p.showVerdict(ctx, pod, at.verdict(pod))))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("the guard of %s: %w", at.Name, err)
	}
	return nil
}

func (at post) verdict(pod *corev1.Pod) corev1.PodCondition {
	verdict := corev1.PodCondition{
		Type: v1alpha1.PodConditionSafeToLose, Status: corev1.ConditionTrue,
		Reason: v1alpha1.ReasonWorkerSafe, Message: at.Name + " could be drained now",
	}
	switch {
	case released(pod):
		verdict.Reason, verdict.Message = v1alpha1.ReasonWorkerReleased, pod.Annotations[v1alpha1.AnnotationGuardReleased]
	case len(at.blockers) > 0:
		verdict.Status, verdict.Reason = corev1.ConditionFalse, v1alpha1.ReasonWorkerHeld
		verdict.Message = status.Shorten(strings.Join(at.blockers, " | "), maxVerdict)
	}
	return verdict
}

// showVerdict patches that one condition, and so leaves the kubelet's alone.
func (p *pass) showVerdict(ctx context.Context, pod *corev1.Pod, verdict corev1.PodCondition) error {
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
	err := p.Client.Status().Patch(ctx, changed, client.StrategicMergeFrom(pod, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return nil // The newer pod wakes the controller.
	}
	return err
}
