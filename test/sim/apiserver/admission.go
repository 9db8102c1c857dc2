package apiserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/utils/ptr"
)

// matchConditions stand in for the CEL expressions of the shipped webhooks and policies, by name.
var matchConditions = map[string]func(r *request, old, next *object) bool{
	"worker-changes": func(_ *request, old, next *object) bool {
		before, _, _ := unstructured.NestedString(old.Object, "spec", "workerNode")
		after, _, _ := unstructured.NestedString(next.Object, "spec", "workerNode")
		return before != after
	},
	"pod-serves": func(_ *request, old, _ *object) bool {
		pod := typed[corev1.Pod](old)
		return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil &&
			!metav1.HasAnnotation(pod.ObjectMeta, "ballast.simplyblock.io/deletable")
	},
	"by-an-outsider": func(r *request, _, _ *object) bool {
		return r.user != "system:serviceaccount:"+r.key.Namespace+":simplyblock-storage-node-sa"
	},
	"release-or-override-changes": func(_ *request, old, next *object) bool {
		return slices.ContainsFunc([]string{"release", "override-until", "override-reason", "accept-data-loss"}, func(name string) bool {
			key := "ballast.simplyblock.io/" + name
			return old.GetAnnotations()[key] != next.GetAnnotations()[key]
		})
	},
	"pin-changes": func(_ *request, old, next *object) bool {
		keys := []string{"simplyblock.io/selected-storage-node", "simplyblock.io/pinned-volume", "simplyblock.io/host-id", "simplybk/host-id"}
		return slices.ContainsFunc(keys, func(key string) bool {
			value, set := next.GetAnnotations()[key]
			before, wasSet := cmp.Or(old, &object{}).GetAnnotations()[key]
			return set && (!wasSet || before != value)
		})
	},
}

// admit mutates, normalizes and validates the next version of an object. old is nil for a new one.
func (s *Server) admit(r *request, old, next *object) error {
	if err := s.callWebhooks(r, "mutatingwebhookconfigurations", old, next); err != nil {
		return err
	}
	check := checkCustom
	if r.resource.schema != nil {
		normalizeCustom(next)
	} else {
		check = checkBuiltIn
		if err := normalizeBuiltIn(old, next); err != nil {
			return err
		}
	}
	if problems := append(checkMetadata(old, next), check(old, next)...); len(problems) > 0 {
		return invalid(next, problems...)
	}
	return s.callWebhooks(r, "validatingwebhookconfigurations", old, next)
}

func (s *Server) callWebhooks(r *request, configurations string, old, next *object) error {
	operation := admissionv1.Update
	if old == nil {
		operation = admissionv1.Create
	} else if next == nil {
		operation = admissionv1.Delete
	}
	for _, hook := range s.webhooks(configurations) {
		if !applies(hook.Rules, r, operation) || !matches(hook.ObjectSelector, hook.MatchConditions, r, old, next) {
			continue
		}
		response, err := s.review(r.Context(), hook, reviewOf(r, operation, old, next))
		if err == nil {
			r.warn(response.Warnings)
		}
		switch {
		case err != nil && *hook.FailurePolicy == registrationv1.Ignore:
		case err != nil:
			return apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", hook.Name, err))
		case !response.Allowed:
			status := *response.Result
			status.Status, status.Message = metav1.StatusFailure, fmt.Sprintf("admission webhook %q denied the request: %s",
				hook.Name, status.Message)
			return &apierrors.StatusError{ErrStatus: status}
		case response.Patch != nil:
			if err := mutate(next, response.Patch); err != nil {
				return err
			}
		}
	}
	return nil
}

// warn passes a webhook's warnings on to the client.
func (r *request) warn(warnings []string) {
	for _, text := range warnings {
		if header, err := utilnet.NewWarningHeader(299, "-", text); err == nil {
			r.replyHeader.Add("Warning", header)
		}
	}
}

// webhooks reads both kinds of configuration as validating ones, since they differ in no field that matters here.
func (s *Server) webhooks(configurations string) (hooks []registrationv1.ValidatingWebhook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.all(resourceNamed(registrationv1.GroupName, configurations), everything) {
		hooks = append(hooks, remembered[registrationv1.ValidatingWebhookConfiguration](o).Webhooks...)
	}
	return hooks
}

// admitDeletion asks the mutating webhooks, and then the policies. Of those it knows only the kind that refuses all that it matches.
func (s *Server) admitDeletion(r *request, old *object) error {
	if err := s.callWebhooks(r, "mutatingwebhookconfigurations", old, nil); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.all(resourceNamed(registrationv1.GroupName, "validatingadmissionpolicies"), everything) {
		policy := remembered[registrationv1.ValidatingAdmissionPolicy](o).Spec
		rules := []registrationv1.RuleWithOperations{policy.MatchConstraints.ResourceRules[0].RuleWithOperations}
		if applies(rules, r, admissionv1.Delete) && matches(policy.MatchConstraints.ObjectSelector, policy.MatchConditions, r, old, nil) {
			return apierrors.NewForbidden(r.resource.groupResource(), old.GetName(), errors.New(policy.Validations[0].Message))
		}
	}
	return nil
}

func matches(objects *metav1.LabelSelector, conditions []registrationv1.MatchCondition, r *request, old, next *object) bool {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(objects, &metav1.LabelSelector{}))
	return err == nil && selector.Matches(labels.Set(cmp.Or(next, old).GetLabels())) &&
		!slices.ContainsFunc(conditions, func(c registrationv1.MatchCondition) bool { return !matchConditions[c.Name](r, old, next) })
}

func applies(rules []registrationv1.RuleWithOperations, r *request, operation admissionv1.Operation) bool {
	return slices.ContainsFunc(rules, func(rule registrationv1.RuleWithOperations) bool {
		return slices.Contains(rule.APIGroups, r.resource.Group) && slices.Contains(rule.Resources, r.path()) &&
			slices.Contains(rule.Operations, registrationv1.OperationType(operation))
	})
}

// path names the resource and the subresource, as RBAC and webhook rules do.
func (r *request) path() string { return strings.TrimSuffix(r.resource.plural+"/"+r.subresource, "/") }

func reviewOf(r *request, operation admissionv1.Operation, old, next *object) *admissionv1.AdmissionRequest {
	subject := cmp.Or(next, old)
	review := &admissionv1.AdmissionRequest{
		UID: subject.GetUID(), Operation: operation, Namespace: r.key.Namespace, Name: r.key.Name, SubResource: r.subresource,
		Kind:     metav1.GroupVersionKind(subject.GroupVersionKind()),
		Resource: metav1.GroupVersionResource(r.resource.GroupVersion().WithResource(r.resource.plural)),
		UserInfo: authenticationv1.UserInfo{Username: cmp.Or(r.user, "admin")}, DryRun: new(r.dryRun()),
	}
	if next != nil {
		review.Name, review.Object.Raw = next.GetName(), encode(next.Object)
	}
	if old != nil {
		review.OldObject.Raw = old.json
	}
	return review
}

func (s *Server) review(
	ctx context.Context, hook registrationv1.ValidatingWebhook, question *admissionv1.AdmissionRequest,
) (*admissionv1.AdmissionResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(ptr.Deref(hook.TimeoutSeconds, 10))*time.Second)
	defer cancel()
	review := admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request:  question,
	}
	service := hook.ClientConfig.Service
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+service.Name+*service.Path, bytes.NewReader(encode(review)))
	if err != nil {
		return nil, err
	}
	call.Header.Set("Content-Type", "application/json")
	reply, err := s.config.Webhooks.RoundTrip(call)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	err = json.NewDecoder(reply.Body).Decode(&review)
	return review.Response, err
}

func mutate(o *object, patch []byte) error {
	o.json = encode(o.Object)
	patched, err := applyPatch(types.JSONPatchType, o, patch)
	if err != nil {
		return err
	}
	return o.UnmarshalJSON(patched)
}
