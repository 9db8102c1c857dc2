package webhook

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// +kubebuilder:webhook:name=eviction.ballast.simplyblock.io,path=/validate-v1-pod-eviction,mutating=false,failurePolicy=ignore,sideEffects=NoneOnDryRun,timeoutSeconds=5,groups="",resources=pods/eviction,verbs=create,versions=v1,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock

// evictions puts evictions to the gate. While it is down, the PDBs refuse them.
type evictions struct{ gate }

func (e evictions) Handle(ctx context.Context, request admission.Request) admission.Response {
	if request.Namespace == e.Namespace && request.Name == disruption.ProbePod {
		return admission.Denied(disruption.ProbeAnswer)
	}
	var pod corev1.Pod
	if err := e.Client.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: request.Name}, &pod); err != nil {
		return admission.Allowed("")
	}
	if !manifest.Guarded(&pod) && !e.runsTheShutdown(&pod) {
		return admission.Allowed("")
	}
	dry := dryRun(request)
	return e.judge(ctx, &pod, request.UserInfo.Username, dry).respond(ctx, "an eviction", &pod, dry)
}

// dryRun also looks into the Eviction, the only place where `kubectl drain --dry-run=server` says so.
func dryRun(request admission.Request) bool {
	var eviction policyv1.Eviction
	if err := json.Unmarshal(request.Object.Raw, &eviction); err != nil {
		return true // What cannot be read must not take a worker down.
	}
	return ptr.Deref(request.DryRun, false) || len(ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{}).DryRun) > 0
}
