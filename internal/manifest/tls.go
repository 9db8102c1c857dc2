package manifest

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The issuers of the storage plane's certificates, spelt as the storage-node image wants them.
const (
	ProviderCertManager = "cert-manager"
	ProviderOpenShift   = "openshift"
)

const (
	// AnnotationTLSRevision on the storage-node pods makes a renewed certificate roll them.
	AnnotationTLSRevision = "storage.simplyblock.io/tls-secret-revision"
	// CertificateIssuer is the ClusterIssuer that simplyblock's chart installs.
	CertificateIssuer = certificateAuthority + "-issuer"

	certificateAuthority = "simplyblock-certificate-authority"
	servingCertificate   = "service.beta.openshift.io/serving-cert-secret-name"
)

// PlaneTLS says how the control plane's calls to the storage plane are secured. Its zero value is off.
type PlaneTLS struct {
	Provider string
	Mutual   bool
}

// NewPlaneTLS checks the value of SB_TLS_PROVIDER against the mode.
func NewPlaneTLS(on, mutual bool, provider string) (PlaneTLS, error) {
	tls := PlaneTLS{Provider: strings.ToLower(cmp.Or(provider, ProviderOpenShift)), Mutual: mutual}
	switch {
	case !on:
		return PlaneTLS{}, nil
	case tls.Provider != ProviderCertManager && tls.Provider != ProviderOpenShift:
		return tls, fmt.Errorf("SB_TLS_PROVIDER is %q; set it to %s or %s", provider, ProviderCertManager, ProviderOpenShift)
	case mutual && tls.Provider != ProviderCertManager:
		return tls, fmt.Errorf(
			"SB_TLS_CONNECT is authenticated, but OpenShift issues no client certificates; set SB_TLS_PROVIDER to %s, or use anonymous",
			ProviderCertManager,
		)
	}
	return tls, nil
}

// On reports whether TLS is in use.
func (t PlaneTLS) On() bool { return t.Provider != "" }

// TLSSecretName names the Secret with a Service's certificate. The image's own pod templates rely on it.
func TLSSecretName(service string) string { return service + "-tls" }

// SecureService asks OpenShift, if it is the provider, for the Service's certificate.
func (t PlaneTLS) SecureService(service *corev1.Service) {
	if t.Provider == ProviderOpenShift {
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, servingCertificate, TLSSecretName(service.Name))
	}
}

// Certificate asks cert-manager for a Service's certificate. Its wildcard covers the workers' names.
func Certificate(service *corev1.Service) *unstructured.Unstructured {
	short := service.Name + "." + service.Namespace
	full := short + ".svc.cluster.local"
	certificate := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "cert-manager.io/v1", "kind": "Certificate",
		"spec": map[string]any{
			"secretName": TLSSecretName(service.Name),
			"issuerRef":  map[string]any{"kind": "ClusterIssuer", "name": CertificateIssuer},
			"dnsNames":   []any{service.Name, short, short + ".svc", full, "*." + full},
		},
	}}
	certificate.SetNamespace(service.Namespace)
	certificate.SetName(service.Name)
	certificate.SetLabels(map[string]string{LabelManagedBy: Manager})
	return certificate
}

// SecureDaemonSet makes a StorageNodeDaemonSet serve TLS. revision is the resourceVersion of its Secret.
func (t PlaneTLS) SecureDaemonSet(daemonSet *appsv1.DaemonSet, revision string) {
	if !t.On() {
		return
	}
	pod := &daemonSet.Spec.Template
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, AnnotationTLSRevision, revision)
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "tls", VolumeSource: t.source()})
	// With TLS the control plane dials a worker by the host's own name, which Kubernetes may not know.
	script := &pod.Spec.InitContainers[0].Command[2]
	*script = reportHostnameScript + "\n" + *script
	generator, server := &pod.Spec.InitContainers[len(pod.Spec.InitContainers)-1], &pod.Spec.Containers[0]
	for _, container := range []*corev1.Container{generator, server} {
		container.VolumeMounts = append(
			container.VolumeMounts,
			corev1.VolumeMount{Name: "tls", MountPath: "/etc/simplyblock/tls", ReadOnly: true},
		)
	}
	connect, clientAuth := "anonymous", "optional"
	server.ReadinessProbe.HTTPGet.Scheme = corev1.URISchemeHTTPS
	if t.Mutual {
		connect, clientAuth = "authenticated", "required"
		// The kubelet has no certificate to present.
		server.ReadinessProbe.ProbeHandler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(nodeAPIPort)}}
	}
	server.Env = append(server.Env,
		corev1.EnvVar{Name: "SB_TLS_SERVE", Value: "true"}, corev1.EnvVar{Name: "SB_TLS_PROVIDER", Value: t.Provider},
		corev1.EnvVar{Name: "SB_TLS_CONNECT", Value: connect}, corev1.EnvVar{Name: "SB_TLS_CLIENT_AUTH", Value: clientAuth})
}

func (t PlaneTLS) source() corev1.VolumeSource {
	secret := TLSSecretName(NodeAPIServiceName)
	if t.Provider == ProviderCertManager {
		return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}}
	}
	// OpenShift keeps the CA apart from the certificate.
	return corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}},
		{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: corev1.LocalObjectReference{
				Name: certificateAuthority,
			},
			Items: []corev1.KeyToPath{{Key: "service-ca.crt", Path: "ca.crt"}},
		}},
	}}}
}

// ReportedHostname returns the name that a storage-node pod's host gives itself, or "" if the pod has not told.
func ReportedHostname(pod *corev1.Pod) string {
	for _, container := range pod.Status.InitContainerStatuses {
		if ended := container.State.Terminated; container.Name == envWriterName && ended != nil && ended.ExitCode == 0 {
			return strings.TrimSpace(ended.Message)
		}
	}
	return ""
}
