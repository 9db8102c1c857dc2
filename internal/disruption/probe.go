package disruption

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods/eviction,resourceNames=ballast-webhook-probe,verbs=create

const (
	// ProbePod is a pod that does not exist. The webhook refuses its eviction with ProbeAnswer.
	ProbePod = "ballast-webhook-probe"
	// ProbeAnswer is what only the webhook says.
	ProbeAnswer = "Ballast's webhook is reachable"
	// WebhookUnreachable is the blocker of a drain that Ballast would not hear of.
	WebhookUnreachable = "the API server cannot reach Ballast's webhook, so an eviction is refused without Ballast ever hearing of it; " +
		"let the API server reach TCP port 9443 of the operator's pods (firewall, NetworkPolicy), " +
		"or ask for the worker with `kubectl ballast maintenance start`"
)

// ProbeWebhook reports whether the API server reaches the eviction webhook, by a dry run in the operator's namespace. The API server
// ignores a webhook that it cannot call, and then finds that there is no such pod.
func ProbeWebhook(ctx context.Context, c client.Client, namespace string) (reachable bool, err error) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ProbePod}}
	switch err := c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{ObjectMeta: pod.ObjectMeta}, client.DryRunAll); {
	case client.IgnoreNotFound(err) == nil:
		return false, nil
	case strings.Contains(err.Error(), ProbeAnswer):
		return true, nil
	default:
		return false, fmt.Errorf("probing the eviction webhook: %w", err)
	}
}
