package nodeset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=cert-manager.io,namespace=simplyblock,resources=certificates,verbs=get;create;patch

// ensureCertificates requests both Services' certificates, and returns the revision of the storage-node pods'.
// It returns an error until both exist, since neither those pods nor SPDK pods could start without.
func (s *setScope) ensureCertificates(ctx context.Context) (revision string, err error) {
	if !s.tls.On() {
		return "", nil
	}
	services := manifest.Services(s.set.Namespace)
	remedy := "check OpenShift's service CA operator, or set SB_TLS_PROVIDER"
	if s.tls.Provider == manifest.ProviderCertManager {
		remedy = "check the Certificate of its Service's name, and ClusterIssuer " + manifest.CertificateIssuer
		for _, service := range services {
			err := createCertificate(ctx, s.Client, manifest.Certificate(service))
			if meta.IsNoMatchError(err) {
				return "", status.Stalled(v1alpha1.ReasonAwaitingCertificate,
					"SB_TLS_PROVIDER is cert-manager, but the kind Certificate is unknown; install cert-manager").Retried()
			}
			if err != nil {
				return "", err
			}
		}
	}
	for _, service := range services {
		var secret corev1.Secret
		name := manifest.TLSSecretName(service.Name)
		switch err := s.Live.Get(ctx, client.ObjectKey{Namespace: service.Namespace, Name: name}, &secret); {
		case apierrors.IsNotFound(err):
			return "", status.Waiting(v1alpha1.ReasonAwaitingCertificate,
				"waiting for Secret %s to be issued; if this lasts, %s", name, remedy).Retried()
		case err != nil:
			return "", fmt.Errorf("reading Secret %s: %w", name, err)
		case service.Name == manifest.NodeAPIServiceName:
			revision = secret.ResourceVersion
		}
	}
	return revision, nil
}

// createCertificate creates a cert-manager Certificate unless it exists. It never edits the spec,
// which would have the certificate issued anew, and so replace the storage-node pods.
func createCertificate(ctx context.Context, c client.Client, want *unstructured.Unstructured) error {
	stored := want.DeepCopy()
	err := c.Get(ctx, client.ObjectKeyFromObject(want), stored)
	if err == nil {
		return removeOwners(ctx, c, stored)
	}
	if !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading %s: %w", want.GetName(), err)
	}
	if err := c.Create(ctx, want); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("writing %s: %w", want.GetName(), err)
	}
	log.FromContext(ctx).Info("Created a Certificate", "certificate", want.GetName())
	return nil
}

// checkTLSChange lets new TLS settings reach running storage-node pods only once they have worked
// against the control plane. With the wrong ones, it would find every node unreachable.
func (s *setScope) checkTLSChange(ctx context.Context) error {
	if s.readErr == nil {
		return nil
	}
	have, want := &appsv1.DaemonSet{}, manifest.StorageNodeDaemonSet(s.set, "")
	s.tls.SecureDaemonSet(want, "")
	found, err := get(ctx, s.Env, client.ObjectKeyFromObject(want), have)
	if err != nil || !found || sameTLS(&have.Spec.Template, &want.Spec.Template) {
		return err
	}
	return status.Stalled(v1alpha1.ReasonConflict,
		"the operator's SB_TLS_* settings differ from those of DaemonSet %s, which stays as it is until the backend can be read (%v); "+
			"set the chart's tls values as simplyblock's are", have.Name, s.readErr).Retried()
}

// sameTLS reports whether two pod templates have the same SB_TLS_* settings.
func sameTLS(have, want *corev1.PodTemplateSpec) bool {
	setting := func(pod *corev1.PodTemplateSpec, name string) string {
		env := pod.Spec.Containers[0].Env
		if i := slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
			return env[i].Value
		}
		return ""
	}
	return !slices.ContainsFunc([]string{"SB_TLS_SERVE", "SB_TLS_PROVIDER", "SB_TLS_CONNECT"}, func(name string) bool {
		return !strings.EqualFold(setting(have, name), setting(want, name))
	})
}

// reportExposure tells whether the storage-node pods check who calls them. They use the host's network, where no NetworkPolicy applies,
// and a client certificate is the only credential that the control plane can show.
func (s *setScope) reportExposure() {
	if s.tls.Mutual {
		status.SetCondition(s.set, v1alpha1.ConditionAgentsAuthenticate, true, v1alpha1.ReasonMutualTLS, "")
		return
	}
	status.SetCondition(s.set, v1alpha1.ConditionAgentsAuthenticate, false, v1alpha1.ReasonOpenPort,
		"whoever reaches TCP port 5000 of a storage worker can stop its storage node and partition its disks; turn on mutual TLS "+
			"in simplyblock's chart and in Ballast's, or let only the control plane's pods reach that port")
}
