package webhook

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// The selector and the conditions are those of deploy/webhook/policy.yaml, which explains them.
// +kubebuilder:webhook:name=deletion.ballast.simplyblock.io,path=/mutate-v1-pod-deletion,mutating=true,failurePolicy=ignore,sideEffects=NoneOnDryRun,timeoutSeconds=5,groups="",resources=pods,verbs=delete,versions=v1,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock,patch=`{"objectSelector":{"matchLabels":{"role":"simplyblock-storage-node"}},"matchConditions":[{"name":"pod-serves","expression":"has(oldObject.status.phase) && oldObject.status.phase == 'Running' && !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.annotations) && 'ballast.simplyblock.io/deletable' in oldObject.metadata.annotations)"},{"name":"by-an-outsider","expression":"!('system:nodes' in request.userInfo.groups) && !(request.userInfo.username in ['system:serviceaccount:' + request.namespace + ':simplyblock-storage-node-sa', 'system:serviceaccount:kube-system:pod-garbage-collector'])"}]}`

// retrySeconds is what a client is told to wait while the storage stops. client-go tries ten more times by itself.
const retrySeconds = 10

// deletions puts the deletion of an SPDK pod to the gate, so that `kubectl drain --disable-eviction` asks for its worker, and learns why
// it must wait. While it is down, the admission policy refuses. It is a mutating webhook only because those come before policies.
type deletions struct{ gate }

func (d deletions) Handle(ctx context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	// A request without a name deletes a collection, as when the namespace goes. That is no drain.
	if request.Name == "" || json.Unmarshal(request.OldObject.Raw, &pod) != nil {
		return admission.Allowed("")
	}
	dry := ptr.Deref(request.DryRun, false)
	v := d.judge(ctx, &pod, request.UserInfo.Username, dry)
	response := v.respond(ctx, "a deletion", &pod, dry)
	if v.opening {
		response.Result.Details = &metav1.StatusDetails{RetryAfterSeconds: retrySeconds}
	}
	return response
}
