package integration_test

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// The test plays cert-manager. The sandbox's agents speak no TLS, so it checks objects only.
func TestMutualTLSInTheStoragePlane(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	dir, files := t.TempDir(), map[string][]byte{"ca.crt": certificate, "tls.crt": certificate, "tls.key": key}
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	// With TLS on, the operator takes no plain address, so the backend gets a server of its own.
	secure := httptest.NewUnstartedServer(nil)
	secure.TLS = &tls.Config{
		Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS12,
	}
	t.Cleanup(secure.Close)
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{
		WrapBackend: func(backend http.Handler) http.Handler {
			secure.Config.Handler = backend
			secure.StartTLS()
			return backend
		},
		Workers: 1, OperatorArgs: []string{"--backend-tls-path=" + dir, "--check-endpoints"},
		OperatorEnv: []string{
			"SB_TLS_SERVE=1", "SB_TLS_PROVIDER=cert-manager", "SB_TLS_CONNECT=authenticated",
			"SIMPLYBLOCK_WEBAPI_BASE_URL=https://" + secure.Listener.Addr().String(),
		},
	}})
	says := func(object status.Object, text string) {
		t.Helper()
		env.WaitFor(object, func() bool { return harness.ContainsAll(status.Ready(object).Message, text) })
	}

	t.Log("no cluster is made whose Vault is on the control plane's own host")
	spec := v1alpha1.StorageClusterSpec{VCPUCount: 8, MaxSubsystemCount: 10}
	local := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta("local"), Spec: spec}
	local.Spec.HashicorpVaultSettings = &v1alpha1.VaultSettings{BaseURL: "https://" + loopbackAddress(t)}
	env.Create(local)
	says(local, "spec.hashicorpVaultSettings.baseURL: host 127.0.0.1 has a loopback")
	assert.Empty(t, env.Backend.Stats().Effects)

	set := exampleSet()
	set.Spec.ClusterName, set.Spec.WorkerNodes = sandbox.ExampleCluster, []string{harness.Worker(1)}
	env.Create(&v1alpha1.StorageCluster{ObjectMeta: harness.Meta(set.Spec.ClusterName), Spec: spec}, set)
	says(set, "install cert-manager")
	installCRD(env, "cert-manager.io/v1", "Certificate", "certificates")
	says(set, "waiting for Secret simplyblock-storage-node-api-tls")
	assert.JSONEq(t, `{
		"secretName": "simplyblock-spdk-proxy-tls",
		"issuerRef": {"kind": "ClusterIssuer", "name": "simplyblock-certificate-authority-issuer"},
		"dnsNames": ["simplyblock-spdk-proxy", "simplyblock-spdk-proxy.simplyblock", "simplyblock-spdk-proxy.simplyblock.svc",
			"simplyblock-spdk-proxy.simplyblock.svc.cluster.local", "*.simplyblock-spdk-proxy.simplyblock.svc.cluster.local"]
	}`, env.Kubectl("get", "certificate", manifest.ProxyServiceName, "-o", "jsonpath={.spec}"))

	secret, agents := &corev1.Secret{ObjectMeta: harness.Meta("simplyblock-storage-node-api-tls"), Data: files}, exampleAgents()
	env.Create(secret, &corev1.Secret{ObjectMeta: harness.Meta("simplyblock-spdk-proxy-tls"), Data: files})
	current := func() bool {
		return agents.Spec.Template.Annotations["storage.simplyblock.io/tls-secret-revision"] == secret.ResourceVersion
	}
	env.WaitFor(agents, current)
	pod := agents.Spec.Template.Spec
	assert.Subset(t, pod.Containers[0].Env, []corev1.EnvVar{
		{Name: "SB_TLS_SERVE", Value: "true"}, {Name: "SB_TLS_PROVIDER", Value: "cert-manager"},
		{Name: "SB_TLS_CONNECT", Value: "authenticated"}, {Name: "SB_TLS_CLIENT_AUTH", Value: "required"},
	})
	assert.NotNil(t, pod.Containers[0].ReadinessProbe.TCPSocket)
	assert.Equal(t, secret.Name, pod.Volumes[len(pod.Volumes)-1].Secret.SecretName)
	for _, container := range []corev1.Container{pod.InitContainers[1], pod.Containers[0]} {
		assert.Contains(t, container.VolumeMounts, corev1.VolumeMount{Name: "tls", MountPath: "/etc/simplyblock/tls", ReadOnly: true})
	}

	t.Log("a renewal rolls the agents, once")
	env.Edit(secret, func() { secret.Data["tls.crt"] = []byte("renewed") })
	env.WaitFor(agents, current)
	assert.EqualValues(t, 2, agents.Generation)

	t.Log("settings that have not worked against the control plane do not reach the agents")
	// An operator's settings change only when it starts. One that runs could undo this edit as drift, in a pass that began before it.
	env.StopOperator()
	env.Backend.SetUnreachable(true)
	env.Kubectl("set", "env", "daemonset/"+agents.Name, "SB_TLS_CONNECT=anonymous")
	env.StartOperator()
	says(set, "SB_TLS_* settings differ")
	env.Get(agents)
	assert.EqualValues(t, 3, agents.Generation)
}
