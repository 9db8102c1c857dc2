package guard

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
)

// report sets the cluster's NodeGuard condition. failed is what this reconcile could not write.
func (c *clusterGuards) report(failed error) {
	if c.options == nil {
		meta.RemoveStatusCondition(&c.cluster.Status.Conditions, v1alpha1.ConditionNodeGuard)
	} else {
		reason, message := c.checkOptions()
		if reason == "" {
			reason, message = checkPods(c.workers, failed)
		}
		status.SetCondition(c.cluster, v1alpha1.ConditionNodeGuard, reason == v1alpha1.ReasonGuarding, reason, message)
	}
}

// checkOptions returns no reason if the options can be met.
func (c *clusterGuards) checkOptions() (reason, message string) {
	rule, err := safety.ParseGuard(*c.options)
	last := meta.FindStatusCondition(c.cluster.Status.Conditions, v1alpha1.ConditionNodeGuard)
	switch {
	case err != nil:
		return v1alpha1.ReasonInvalidGuardOptions, fmt.Sprintf("no worker is released while spec.nodeManagerFeatures.nodeGuard is invalid: %v",
			err)
	case c.state == nil || c.state.ClusterUnreadable:
		// The parity is the backend's word, and does not change while it is silent.
		if last != nil && last.Reason == v1alpha1.ReasonMinimumAboveParity && last.ObservedGeneration == c.cluster.Generation {
			return last.Reason, last.Message
		}
	case rule.MinimumReplicas > c.state.Cluster.Parity:
		return v1alpha1.ReasonMinimumAboveParity, fmt.Sprintf("MINIMUM_REPLICAS=%d is above the cluster's parity of %d, "+
			"so no volume can meet it and its workers are held for good; lower it in spec.nodeManagerFeatures.nodeGuard",
			rule.MinimumReplicas, c.state.Cluster.Parity)
	}
	return "", ""
}

func checkPods(workers []workerGuards, failed error) (reason, message string) {
	var troubles, starting []string
	if failed != nil {
		troubles = append(troubles, failed.Error())
	}
	for _, w := range slices.DeleteFunc(slices.Clone(workers), func(w workerGuards) bool { return !w.needsGuard() }) {
		guarded := false
		for _, pod := range w.pods {
			if running(pod) && !released(pod) {
				guarded = true
			}
			if why := trouble(pod); why != "" && !terminating(pod) {
				troubles = append(troubles, fmt.Sprintf("pod %s %s", pod.Name, why))
			}
		}
		switch {
		case !w.ready:
			troubles = append(troubles, w.Name+" is not Ready; bring its kubelet back")
		case !guarded:
			starting = append(starting, w.Name)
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
