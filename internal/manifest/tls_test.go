package manifest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestPlaneTLSSettings(t *testing.T) {
	for name, tc := range map[string]struct {
		on, mutual        bool
		provider, refusal string
		want              PlaneTLS
	}{
		"off, whatever the provider": {provider: "vault"},
		"OpenShift is the default":   {on: true, want: PlaneTLS{Provider: "openshift"}},
		"any case":                   {on: true, provider: "OpenShift", want: PlaneTLS{Provider: "openshift"}},
		"mutual": {
			on: true, mutual: true, provider: "cert-manager", want: PlaneTLS{Provider: "cert-manager", Mutual: true},
		},
		"mutual on OpenShift": {on: true, mutual: true, refusal: "set SB_TLS_PROVIDER to cert-manager"},
		"an unknown provider": {on: true, provider: "vault", refusal: `SB_TLS_PROVIDER is "vault"`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := NewPlaneTLS(tc.on, tc.mutual, tc.provider)
			if tc.refusal != "" {
				require.ErrorContains(t, err, tc.refusal)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestOpenShiftSecuresThePlane(t *testing.T) {
	tls := PlaneTLS{Provider: ProviderOpenShift}
	daemonSet, proxy := StorageNodeDaemonSet(&v1alpha1.StorageNodeSet{}, "image"), Services("storage")[1]
	tls.SecureService(proxy)
	tls.SecureDaemonSet(daemonSet, "7")

	assert.Equal(t, map[string]string{"service.beta.openshift.io/serving-cert-secret-name": "simplyblock-spdk-proxy-tls"},
		proxy.Annotations)
	pod := daemonSet.Spec.Template.Spec
	assert.Equal(t, corev1.URISchemeHTTPS, pod.Containers[0].ReadinessProbe.HTTPGet.Scheme)
	assert.Subset(t, pod.Containers[0].Env, []corev1.EnvVar{
		{Name: "SB_TLS_SERVE", Value: "true"}, {Name: "SB_TLS_PROVIDER", Value: "openshift"},
		{Name: "SB_TLS_CONNECT", Value: "anonymous"}, {Name: "SB_TLS_CLIENT_AUTH", Value: "optional"},
	})
	sources := pod.Volumes[len(pod.Volumes)-1].Projected.Sources
	assert.Equal(t, "simplyblock-storage-node-api-tls", sources[0].Secret.Name)
	assert.Equal(t, "simplyblock-certificate-authority", sources[1].ConfigMap.Name)
	assert.Equal(t, []corev1.KeyToPath{{Key: "service-ca.crt", Path: "ca.crt"}}, sources[1].ConfigMap.Items)
}
