package webhook

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// serveInherited answers at the paths that only simplyblock's webhook configurations name, for as
// long as those are still installed.
func serveInherited(manager ctrl.Manager) {
	for path, answer := range map[string]admission.Response{
		"/mutate-v1-pod-simplyblock-rebalancer": admission.Allowed("Ballast's probes need no sidecar"),
		"/validate-storage-simplyblock-io-v1alpha1-replicationops": admission.Denied("Ballast does not serve replication, " +
			"so nothing would carry this out; go back to simplyblock's operator for it"),
	} {
		manager.GetWebhookServer().Register(path, &admission.Webhook{
			Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return answer }),
		})
	}
}
