package chart_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/test/prereq"
)

func TestAnOlderAPIIsRefusedBeforeAnyCRDIsReplaced(t *testing.T) {
	for kinds, refused := range map[string]bool{
		"StorageCluster Pool":                               true,
		"StorageCluster Pool StorageNodeSet":                true,
		"StorageCluster StoragePool StorageNodeSet":         false,
		"StorageCluster Pool StoragePool StorageClusterOps": false,
	} {
		t.Run(kinds, func(t *testing.T) {
			t.Parallel()
			args := []string{"template", "ballast", chartDir}
			for kind := range strings.FieldsSeq(kinds) {
				args = append(args, "--api-versions", "storage.simplyblock.io/v1alpha1/"+kind)
			}
			output, err := helm(t, nil, args...)
			require.Equal(t, refused, err != nil)
			assert.Equal(t, refused, strings.Contains(string(output), "upgrade simplyblock's chart and CRDs first"))
		})
	}
}

func TestTheChartAndNotTheOperatorGivesAgentsTheirPermissions(t *testing.T) {
	t.Parallel()
	all := render(t, everything...)
	for _, rule := range ofKind[rbacv1.ClusterRole](t, all.named(t, "ClusterRole", "ballast"), "ClusterRole")[0].Rules {
		assert.NotContains(t, rule.Resources, "clusterrolebindings")
		assert.NotContains(t, rule.Verbs, "bind")
	}
	const kind, account = "ClusterRoleBinding", "simplyblock-storage-node-sa"
	for _, name := range []string{"ballast-storage-node", "ballast-storage-node-openshift"} {
		binding := ofKind[rbacv1.ClusterRoleBinding](t, all.named(t, kind, name), kind)[0]
		assert.ElementsMatch(t, []rbacv1.Subject{
			{Kind: "ServiceAccount", Namespace: namespace, Name: account},
			{Kind: "ServiceAccount", Namespace: "east", Name: account},
		}, binding.Subjects)
		assert.Equal(t, "keep", binding.Annotations["helm.sh/resource-policy"], "the agents outlive Ballast")
	}
}

func TestThePostRendererDropsOnlyTheOperator(t *testing.T) {
	const kept = `---
kind: ServiceAccount
metadata:
  name: simplyblock-operator
---
kind: Deployment
metadata:
  name: simplyblock-webappapi
  labels:
    name: simplyblock-operator
spec:
  name: simplyblock-operator
---
kind: ConfigMap
metadata:
  name: notes
data:
  example: |
    ---
    kind: Deployment
    metadata:
      name: simplyblock-operator
`
	const dropped = `---
metadata:
    # A comment.
    annotations:
        name: other
    name: "simplyblock-operator"
kind: Deployment
---
kind: ClusterRoleBinding
metadata:
  name: simplyblock-operator-manager-rolebinding
roleRef:
  kind: ClusterRole
  name: simplyblock-operator-manager-role
`
	// Ballast's chart makes these objects under the same names, so the filter has to clear their way.
	shared, err := helm(t, nil, "template", "ballast", chartDir, "--show-only", "templates/webhooks.yaml")
	require.NoError(t, err)
	filter := exec.CommandContext(t.Context(), filepath.Join(prereq.Root(), "charts", "without-operator", "filter"))
	filter.Stdin = strings.NewReader(dropped + kept + string(shared))
	output, err := filter.Output()
	require.NoError(t, err)
	assert.Equal(t, kept, string(output))
}

// apiServer serves one StorageCluster and simplyblock's API Deployment, and returns a kubeconfig for that.
func apiServer(t *testing.T, cluster, env string) string {
	t.Helper()
	const group = "/apis/storage.simplyblock.io/v1alpha1"
	replies := map[string]string{
		"/version": `{major: "1", minor: "34", gitVersion: v1.34.0}`,
		"/api":     `{versions: []}`,
		"/apis": `{groups: [{name: storage.simplyblock.io,
			versions: [{groupVersion: storage.simplyblock.io/v1alpha1, version: v1alpha1}]}]}`,
		group: `{groupVersion: storage.simplyblock.io/v1alpha1,
			resources: [{name: storageclusters, kind: StorageCluster, namespaced: true}]}`,
		group + "/storageclusters": `{apiVersion: storage.simplyblock.io/v1alpha1, kind: StorageClusterList,
			items: [{metadata: {namespace: storage, name: c}, ` + cluster + `}]}`,
		"/apis/apps/v1": `{resources: [{name: deployments, kind: Deployment, namespaced: true}]}`,
		"/apis/apps/v1/namespaces/storage/deployments/simplyblock-webappapi": `{apiVersion: apps/v1, kind: Deployment,
			spec: {template: {spec: {containers: [{env: [` + env + `]}]}}}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, err := yaml.YAMLToJSON([]byte(replies[r.URL.Path]))
		if !assert.NoError(t, err) || replies[r.URL.Path] == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply)
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, []byte(`{current-context: c,
		contexts: [{name: c, context: {cluster: c}}],
		clusters: [{name: c, cluster: {server: "`+server.URL+`"}}]}`), 0o600))
	return kubeconfig
}

func TestWhatTheClusterHoldsCanStopATakeover(t *testing.T) {
	const recycle = "spec: {maxSubsystemCount: 20, action: node-recycle}"
	const done = recycle + ", status: {actionStatus: {action: node-recycle, state: success}}"
	const running = recycle + ", status: {actionStatus: {action: node-recycle, state: running}}"
	const mutual = `{name: SB_TLS_SERVE, value: "1"}, {name: SB_TLS_CONNECT, value: authenticated}`
	for name, tc := range map[string]struct{ cluster, env, values, refusal string }{
		"a finished action":   {cluster: done},
		"an action not begun": {cluster: recycle, refusal: "unfinished spec.action"},
		"a running action":    {cluster: running, refusal: "unfinished spec.action"},
		"an older cluster":    {cluster: "spec: {haType: ha}", refusal: "no spec.maxSubsystemCount"},
		"other TLS values":    {cluster: done, env: mutual, refusal: "--set tls.enabled=true,tls.mutual=true"},
		"the same TLS values": {cluster: done, env: mutual, values: "tls.enabled=true,tls.mutual=true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Helm needs more of an API server once it has rendered, so a bad value stops it after these checks.
			values := append(strings.Fields(tc.values), "webhook.certManager.issuerRef.name=stop")
			output, err := helm(t, values, "template", "ballast", chartDir,
				"--dry-run=server", "--kubeconfig", apiServer(t, tc.cluster, tc.env))
			require.Error(t, err)
			assert.Contains(t, string(output), cmp.Or(tc.refusal, "webhook.certManager.issuerRef"))
		})
	}
}
