package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/requester"
)

// +kubebuilder:webhook:name=requester.ballast.simplyblock.io,path=/mutate-requester,mutating=true,failurePolicy=ignore,sideEffects=NoneOnDryRun,timeoutSeconds=3,groups=storage.simplyblock.io,resources=storagenodeops;storageclusterops;volumemigrations;storagebackups;backupsets;backuprestores;backupimports,verbs=create,versions=v1alpha1,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock

// The match condition keeps every other write to a Node away from the operator.
// +kubebuilder:webhook:name=annotator.ballast.simplyblock.io,path=/mutate-annotator,mutating=true,failurePolicy=ignore,sideEffects=NoneOnDryRun,timeoutSeconds=3,groups="";storage.simplyblock.io,resources=nodes;storagenodeops;storageclusterops,verbs=update,versions=v1;v1alpha1,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock,patch=`{"matchConditions":[{"name":"release-or-override-changes","expression":"['release', 'override-until', 'override-reason', 'accept-data-loss'].map(k, 'ballast.simplyblock.io/' + k).exists(k, (has(object.metadata.annotations) && k in object.metadata.annotations ? object.metadata.annotations[k] : '') != (has(oldObject.metadata.annotations) && k in oldObject.metadata.annotations ? oldObject.metadata.annotations[k] : ''))"}]}`

// requesters notes who creates a request, asks for a worker's release or sets an override. It refuses nothing.
type requesters struct {
	deps.Env

	// operator is the operator's own user name.
	operator string
}

func (r requesters) Handle(ctx context.Context, request admission.Request) admission.Response {
	if ptr.Deref(request.DryRun, false) {
		return admission.Allowed("")
	}
	noted, err := r.note(ctx, request)
	if err != nil {
		log.FromContext(ctx).Info("Let a request through without noting who made it", "reason", err.Error())
		return admission.Allowed("")
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, noted)
}

// note returns the request's object with its notes. All else stays as it was sent, also what the Go types do not know.
func (r requesters) note(ctx context.Context, request admission.Request) ([]byte, error) {
	obj, err := r.decode(request, request.Object.Raw)
	if err != nil {
		return nil, err
	}
	obj.SetNamespace(request.Namespace)
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		// The API server would choose the name only later, in this same way, and a note must be good for one name alone.
		obj.SetName(fmt.Sprintf("%.58s%s", obj.GetGenerateName(), rand.String(5)))
	}
	var before client.Object
	if request.Operation == admissionv1.Update {
		if before, err = r.decode(request, request.OldObject.Raw); err != nil {
			return nil, err
		}
	}
	for _, q := range []requester.Question{requester.Request, requester.Release, requester.Override} {
		if before == nil || (q != requester.Request && q.Wording(before) != q.Wording(obj)) {
			r.answer(ctx, obj, q, request.UserInfo.Username)
		}
	}
	var sent unstructured.Unstructured
	if err := sent.UnmarshalJSON(request.Object.Raw); err != nil {
		return nil, err
	}
	sent.SetName(cmp.Or(sent.GetName(), obj.GetName()))
	sent.SetAnnotations(obj.GetAnnotations())
	return sent.MarshalJSON()
}

func (r requesters) answer(ctx context.Context, obj client.Object, q requester.Question, user string) {
	if user == r.operator {
		if note, _ := r.Notary.Read(ctx, obj, q); note != nil {
			return // The operator has named its cause.
		}
	}
	delete(obj.GetAnnotations(), string(q))
	if q.Wording(obj) != "" {
		r.Notary.Sign(ctx, obj, q, user)
	}
}

func (r requesters) decode(request admission.Request, raw []byte) (client.Object, error) {
	empty, err := r.Client.Scheme().New(schema.GroupVersionKind(request.Kind))
	if err != nil {
		return nil, err
	}
	obj, _ := empty.(client.Object) // The webhooks' rules name only objects.
	return obj, json.Unmarshal(raw, obj)
}
