package nodeset

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=cert-manager.io,namespace=simplyblock,resources=certificates,verbs=get;create;update

// certify sees to both Services' certificates, and returns the revision of the agents'. It holds
// the set until they exist, since neither an agent nor an SPDK pod could start without its own.
func (p *pass) certify(ctx context.Context) (revision string, err error) {
	if !p.TLS.On() {
		return "", nil
	}
	services := manifest.Services(p.set.Namespace)
	remedy := "check OpenShift's service CA operator, or set SB_TLS_PROVIDER"
	if p.TLS.Provider == manifest.ProviderCertManager {
		remedy = "check the Certificate of its Service's name, and ClusterIssuer " + manifest.CertificateIssuer
		for _, service := range services {
			// An edit would have the certificate issued anew, and so roll the agents.
			err := ensure(ctx, p.Env, manifest.Certificate(service), func(_, _ *unstructured.Unstructured) {})
			if meta.IsNoMatchError(err) {
				return "", status.Stalled(v1alpha1.ReasonAwaitingCertificate, "SB_TLS_PROVIDER is cert-manager, but the kind Certificate is unknown; install cert-manager").
					Retried()
			} else if err != nil {
				return "", err
			}
		}
	}
	for _, service := range services {
		var secret corev1.Secret
		name := manifest.TLSSecretName(service.Name)
		switch err := p.Live.Get(ctx, client.ObjectKey{Namespace: service.Namespace, Name: name}, &secret); {
		case apierrors.IsNotFound(err):
			return "", status.Waiting(v1alpha1.ReasonAwaitingCertificate, "waiting for Secret %s to be issued; if this lasts, %s", name, remedy).
				Retried()
		case err != nil:
			return "", fmt.Errorf("reading Secret %s: %w", name, err)
		case service.Name == manifest.NodeAPIServiceName:
			revision = secret.ResourceVersion
		}
	}
	return revision, nil
}
