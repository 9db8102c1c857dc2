package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
)

// report keeps the cluster's NodeGuard condition. failed is what this pass could not write.
func (p *pass) report(ctx context.Context, failed error) error {
	if p.cluster == nil {
		return nil
	}
	before := p.cluster.DeepCopy()
	if p.options == nil {
		meta.RemoveStatusCondition(&p.cluster.Status.Conditions, v1alpha1.ConditionNodeGuard)
	} else {
		reason, message := p.checkOptions()
		if reason == "" {
			reason, message = checkPods(p.posts, failed)
		}
		status.SetCondition(p.cluster, v1alpha1.ConditionNodeGuard, reason == v1alpha1.ReasonGuarding, reason, message)
	}
	return client.IgnoreNotFound(status.SaveStatus(ctx, p.Client, p.cluster, before))
}

// checkOptions returns no reason if the options can be met.
func (p *pass) checkOptions() (reason, message string) {
	rule, err := safety.ParseGuard(*p.options)
	last := meta.FindStatusCondition(p.cluster.Status.Conditions, v1alpha1.ConditionNodeGuard)
	switch {
	case err != nil:
		return v1alpha1.ReasonInvalidGuardOptions, fmt.Sprintf(
			"no worker is released while spec.nodeManagerFeatures.nodeGuard is invalid: %v",
			err,
		)
	case p.state == nil || p.state.ClusterUnreadable:
		// The parity is the backend's word, and does not change while it is silent.
		if last != nil && last.Reason == v1alpha1.ReasonMinimumAboveParity && last.ObservedGeneration == p.cluster.Generation {
			return last.Reason, last.Message
		}
	case rule.MinimumReplicas > p.state.Cluster.Parity:
		return v1alpha1.ReasonMinimumAboveParity, fmt.Sprintf(
			"MINIMUM_REPLICAS=%d is above the cluster's parity of %d, so no volume can meet it and its workers are held for good; lower it in spec.nodeManagerFeatures.nodeGuard",
			rule.MinimumReplicas,
			p.state.Cluster.Parity,
		)
	}
	return "", ""
}

func checkPods(posts []post, failed error) (reason, message string) {
	var troubles, starting []string
	if failed != nil {
		troubles = append(troubles, failed.Error())
	}
	for _, at := range slices.DeleteFunc(slices.Clone(posts), func(at post) bool { return !at.needsGuard() }) {
		guarded := false
		for _, pod := range at.pods {
			guarded = guarded || running(pod) && !released(pod)
			if why := trouble(pod); why != "" && !terminating(pod) {
				troubles = append(troubles, fmt.Sprintf("pod %s %s", pod.Name, why))
			}
		}
		switch {
		case !at.ready:
			troubles = append(troubles, at.Name+" is not Ready; bring its kubelet back")
		case !guarded:
			starting = append(starting, at.Name)
		}
	}
	switch {
	case len(troubles) > 0:
		return v1alpha1.ReasonGuardsCannotRun, strings.Join(troubles, "; ")
	case len(starting) > 0:
		return v1alpha1.ReasonGuardsStarting, "waiting for the guards of " + prose.List(starting)
	}
	return v1alpha1.ReasonGuarding, ""
}
