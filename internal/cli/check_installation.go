package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fitness"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
)

// storagePodsPolicy names the admission policy, and its binding, that refuses to delete a storage pod while the operator is down.
const storagePodsPolicy = "ballast-storage-pods"

// checkInstallation looks at what all clusters share, which takes wider rights than status has.
func (s *session) checkInstallation(ctx context.Context) []finding {
	findings := s.checkKinds(ctx)
	read := func(kind, name string, obj client.Object) {
		switch err := s.Get(ctx, client.ObjectKey{Name: name}, obj); {
		case apierrors.IsNotFound(err):
			findings = append(findings, fitness.Error(v1alpha1.AreaWebhooks, name, kind+" "+name+" does not exist", fitness.Reinstall))
		case err != nil:
			findings = append(findings, fitness.Unchecked(v1alpha1.AreaWebhooks, kind+" "+name, err))
		}
	}
	var mutating admissionv1.MutatingWebhookConfiguration
	var validating admissionv1.ValidatingWebhookConfiguration
	read("MutatingWebhookConfiguration", cert.Mutating, &mutating)
	read("ValidatingWebhookConfiguration", cert.Validating, &validating)
	read("ValidatingAdmissionPolicy", storagePodsPolicy, &admissionv1.ValidatingAdmissionPolicy{})
	read("ValidatingAdmissionPolicyBinding", storagePodsPolicy, &admissionv1.ValidatingAdmissionPolicyBinding{})
	for _, webhook := range mutating.Webhooks {
		findings = append(findings, fitness.Authorities(cert.Mutating, webhook.ClientConfig.CABundle, time.Now())...)
	}
	for _, webhook := range validating.Webhooks {
		findings = append(findings, fitness.Authorities(cert.Validating, webhook.ClientConfig.CABundle, time.Now())...)
	}
	if len(mutating.Webhooks) == 0 || len(validating.Webhooks) == 0 {
		findings = append(findings, fitness.Error(v1alpha1.AreaCertificates, "webhooks",
			"the webhooks' certificates could not be checked, since their configuration is empty or was not read",
			"mend what is listed under webhooks, and then: kubectl ballast check"))
	}
	return findings
}

// checkKinds asks the API server which of Ballast's kinds it serves. kubectl's cache of that can be hours old.
func (s *session) checkKinds(ctx context.Context) []finding {
	var served metav1.APIResourceList
	server, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err == nil {
		err = server.RESTClient().Get().AbsPath("/apis", v1alpha1.GroupVersion.String()).Do(ctx).Into(&served)
	}
	if err != nil {
		return []finding{fitness.Unchecked(v1alpha1.AreaInstallation, "Ballast's CRDs", err)}
	}
	var missing []string
	for name := range s.Scheme().KnownTypes(v1alpha1.GroupVersion) {
		kind, listed := strings.CutSuffix(name, "List")
		if listed && !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind }) {
			missing = append(missing, kind)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return []finding{
		fitness.Error(v1alpha1.AreaInstallation, "CRDs", "the API server lacks the CRDs of "+prose.List(missing), fitness.Reinstall),
	}
}
