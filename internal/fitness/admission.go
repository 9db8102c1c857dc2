package fitness

import (
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Reinstall is the remedy for a part of Ballast that is missing.
const Reinstall = "apply Ballast's chart again: helm upgrade ballast CHART --namespace simplyblock --reset-then-reuse-values"

// lastShare is the part of a certificate's life in which it should have been renewed already, as a divisor.
const lastShare = 10

// WebhookUnreachable is the finding for webhooks that the API server cannot call.
func WebhookUnreachable(cause string) v1alpha1.Finding {
	return Error(v1alpha1.AreaWebhooks, "eviction webhook", cause,
		"do as the message says; see: kubectl get networkpolicies,endpointslices -A")
}

// Authorities judges the CA bundle by which the API server trusts a configuration's webhooks. The one that lasts longest counts, since
// earlier ones stay in the bundle after a renewal.
func Authorities(configuration string, bundle []byte, now time.Time) []v1alpha1.Finding {
	const (
		area   = v1alpha1.AreaCertificates
		remedy = "the operator renews it, unless --webhook-cert-path leaves that to you; see its log: " +
			"kubectl -n simplyblock logs deployment/ballast"
	)
	authorities, err := certutil.ParseCertsPEM(bundle)
	if err != nil {
		return []v1alpha1.Finding{Error(area, configuration, configuration+" has a webhook without a usable CA certificate", remedy)}
	}
	last := slices.MaxFunc(authorities, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	cause := func(verb string) string {
		return fmt.Sprintf("the CA certificate in %s %s at %s", configuration, verb, last.NotAfter.UTC().Format(time.RFC3339))
	}
	switch left := last.NotAfter.Sub(now); {
	case left <= 0:
		return []v1alpha1.Finding{Error(area, configuration, cause("expired"), remedy)}
	case left < last.NotAfter.Sub(last.NotBefore)/lastShare:
		return []v1alpha1.Finding{Warning(area, configuration, cause("expires"), remedy)}
	}
	return nil
}
