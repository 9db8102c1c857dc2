// Package chart_test checks what the chart renders. test/e2e/chart installs it.
package chart_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/test/prereq"
)

const namespace = "storage"

var (
	chartDir   = filepath.Join(prereq.Root(), "charts", "ballast")
	deployDir  = os.DirFS(filepath.Join(prereq.Root(), "deploy"))
	everything = []string{
		"tls.enabled=true", "tls.mutual=true", "webhook.certManager.enabled=true", "clusterNamespaces={east,storage}",
		"metrics.serviceMonitor.enabled=true", "metrics.prometheusRule.enabled=true", "metrics.dashboard.enabled=true",
		"metrics.readers[0].namespace=monitoring", "metrics.readers[0].name=prometheus", "controlPlane.tokenSecret=token",
		"probeImage=probe:1", "priorityClassName=high", "tolerations[0].operator=Exists", "extraEnv[0].name=A", "extraArgs={--stall-time=1h}",
	}
	openShift = []string{
		"tls.enabled=true", "tls.provider=openshift", "podSecurityContext.runAsUser=null", "podSecurityContext.runAsGroup=null",
	}
)

func helm(t *testing.T, values []string, args ...string) ([]byte, error) {
	t.Helper()
	for _, value := range values {
		args = append(args, "--set", value)
	}
	cmd := exec.CommandContext(t.Context(), prereq.Program(t, "helm"), append(args, "--namespace", namespace, "--kube-version", "1.34.0")...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "none"))
	return cmd.CombinedOutput()
}

type objects []unstructured.Unstructured

func render(t *testing.T, values ...string) objects {
	t.Helper()
	output, err := helm(t, values, "template", "ballast", chartDir)
	require.NoError(t, err, string(output))
	return decode(t, output)
}

func decode(t *testing.T, documents []byte) (all objects) {
	t.Helper()
	for decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(documents)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		if len(object.Object) > 0 {
			all = append(all, object)
		}
	}
}

func shipped(t *testing.T, pattern string) (all objects) {
	t.Helper()
	files, err := fs.Glob(deployDir, pattern)
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := fs.ReadFile(deployDir, file)
		require.NoError(t, err)
		all = append(all, decode(t, content)...)
	}
	return all
}

// ofKind fails on a field that the kind does not have.
func ofKind[T any](t *testing.T, all objects, kind string) (found []T) {
	t.Helper()
	for _, object := range all {
		if object.GetKind() == kind {
			var typed T
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed, true))
			found = append(found, typed)
		}
	}
	require.NotEmpty(t, found, "no "+kind)
	return found
}

func (all objects) named(t *testing.T, kind, name string) objects {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(all), func(o unstructured.Unstructured) bool { return o.GetKind() != kind || o.GetName() != name })
	require.NotEmpty(t, found, "no %s %s", kind, name)
	return found
}

func pods(t *testing.T, all objects) []corev1.PodTemplateSpec {
	t.Helper()
	return []corev1.PodTemplateSpec{
		ofKind[appsv1.Deployment](t, all, "Deployment")[0].Spec.Template,
		ofKind[batchv1.Job](t, all, "Job")[0].Spec.Template,
	}
}

func TestEveryConfigurationIsLeastPrivileged(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	require.NoError(t, err)
	restricted := security.LevelVersion{Level: security.LevelRestricted, Version: security.LatestVersion()}
	for name, values := range map[string][]string{"defaults": nil, "everything": everything, "OpenShift": openShift} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output, err := helm(t, values, "lint", "--strict", chartDir)
			require.NoError(t, err, string(output))
			all := render(t, values...)
			for i, pod := range pods(t, all) {
				assert.Equal(t, i == 0, manifest.IsOperator(pod.Labels), "the drain gate must know the operator's pods")
				verdict := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec))
				assert.True(t, verdict.Allowed, verdict.ForbiddenDetail())
			}
			for _, role := range ofKind[rbacv1.ClusterRole](t, all, "ClusterRole") {
				for _, rule := range role.Rules {
					words := slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs)
					for _, forbidden := range []string{"secrets", "*", "escalate", "impersonate"} {
						assert.NotContains(t, words, forbidden, role.Name)
					}
				}
			}
			for _, binding := range ofKind[rbacv1.ClusterRoleBinding](t, all, "ClusterRoleBinding") {
				all.named(t, "ClusterRole", binding.RoleRef.Name)
			}
		})
	}
}

func TestTheChartShipsWhatIsInDeploy(t *testing.T) {
	t.Parallel()
	const stale = "run `make generate`"
	all := render(t, everything...)

	crds := ofKind[apiextensionsv1.CustomResourceDefinition](t, all, "CustomResourceDefinition")
	wanted := ofKind[apiextensionsv1.CustomResourceDefinition](t, shipped(t, "crd/*.yaml"), "CustomResourceDefinition")
	require.Len(t, crds, len(wanted), stale)
	viewer := ofKind[rbacv1.ClusterRole](t, all.named(t, "ClusterRole", "ballast-view"), "ClusterRole")[0]
	for i, crd := range crds {
		assert.Equal(t, wanted[i].Spec, crd.Spec, stale)
		assert.Equal(t, "keep", crd.Annotations["helm.sh/resource-policy"], crd.Name)
		assert.Contains(t, viewer.Rules[0].Resources, crd.Spec.Names.Plural)
	}

	for _, object := range shipped(t, "rbac/*.yaml") {
		var namespaces []string
		for _, rendered := range all.named(t, object.GetKind(), object.GetName()) {
			assert.Equal(t, object.Object["rules"], rendered.Object["rules"], stale)
			assert.Equal(t, object.Object["roleRef"], rendered.Object["roleRef"])
			namespaces = append(namespaces, rendered.GetNamespace())
		}
		if strings.HasPrefix(object.GetKind(), "Role") {
			assert.ElementsMatch(t, []string{namespace, "east"}, namespaces)
		}
	}

	service := ofKind[corev1.Service](t, all.named(t, "Service", "simplyblock-operator-webhook-service"), "Service")[0]
	storage := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{namespace, "east"}},
	}}
	const policyKind, policyName = "ValidatingAdmissionPolicy", "ballast-storage-pods"
	policy := ofKind[admissionv1.ValidatingAdmissionPolicy](t, shipped(t, "webhook/policy.yaml"), policyKind)[0]
	policy.Spec.MatchConstraints.NamespaceSelector = storage
	assert.Equal(t, policy.Spec, ofKind[admissionv1.ValidatingAdmissionPolicy](t, all.named(t, policyKind, policyName), policyKind)[0].Spec)
	assert.Len(t, all.named(t, policyKind+"Binding", policyName), 1)
	for _, object := range shipped(t, "webhook/manifests.yaml") {
		// The validating type has every field that the mutating webhooks use.
		kind := object.GetKind()
		want := ofKind[admissionv1.ValidatingWebhookConfiguration](t, objects{object}, kind)[0]
		for i, webhook := range want.Webhooks {
			assert.Equal(t, service.Name, webhook.ClientConfig.Service.Name, webhook.Name)
			webhook.ClientConfig.Service.Namespace = service.Namespace
			switch kind, _, _ := strings.Cut(webhook.Name, "."); kind {
			case "deletion":
				assert.Equal(t, policy.Spec.MatchConditions, webhook.MatchConditions)
				assert.Equal(t, policy.Spec.MatchConstraints.ObjectSelector, webhook.ObjectSelector)
				fallthrough
			case "eviction":
				want.Webhooks[i].NamespaceSelector = storage
				fallthrough
			case "pin", "placement", "requester", "annotator":
				webhook.ClientConfig.Service.Path = nil
			}
		}
		have := ofKind[admissionv1.ValidatingWebhookConfiguration](t, all.named(t, kind, want.Name), kind)[0]
		assert.Equal(t, want.Webhooks, have.Webhooks, stale)
		assert.Equal(t, namespace+"/ballast-serving", have.Annotations["cert-manager.io/inject-ca-from"])
	}

	rules, err := fs.ReadFile(deployDir, "monitoring/rules.yaml")
	require.NoError(t, err)
	wrapped, err := yaml.Marshal(all.named(t, "PrometheusRule", "ballast")[0].Object["spec"])
	require.NoError(t, err)
	assert.YAMLEq(t, string(rules), string(wrapped), stale)
	dashboard, err := fs.ReadFile(deployDir, "monitoring/dashboard.json")
	require.NoError(t, err)
	assert.JSONEq(t, string(dashboard), ofKind[corev1.ConfigMap](t, all, "ConfigMap")[0].Data["ballast.json"], stale)
}

func TestTLSReachesTheOperatorAndTheUninstall(t *testing.T) {
	for name, tc := range map[string]struct {
		values            []string
		provider, connect string
		source            string
	}{
		"mutual":     {everything, "cert-manager", "authenticated", `"secretName":"ballast-client-tls"`},
		"own Secret": {[]string{"tls.enabled=true", "tls.existingSecret=mine"}, "cert-manager", "anonymous", `"secretName":"mine"`},
		"OpenShift":  {openShift, "openshift", "anonymous", `"key":"service-ca.crt","path":"ca.crt"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, pod := range pods(t, render(t, tc.values...)) {
				container := pod.Spec.Containers[0]
				assert.Subset(t, container.Env, []corev1.EnvVar{
					{Name: "SB_TLS_SERVE", Value: "true"}, {Name: "SB_TLS_PROVIDER", Value: tc.provider}, {Name: "SB_TLS_CONNECT", Value: tc.connect},
				})
				assert.Contains(t, container.VolumeMounts,
					corev1.VolumeMount{Name: pod.Spec.Volumes[0].Name, MountPath: "/etc/simplyblock/tls", ReadOnly: true})
				volume, err := json.Marshal(pod.Spec.Volumes[0])
				require.NoError(t, err)
				assert.Contains(t, string(volume), tc.source)
			}
		})
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		"replica=3":                "replica",
		"replicas=many":            "replicas",
		"image.digest=latest":      "digest",
		"tls.provider=vault":       "provider",
		"controlPlane.url=webapi":  "url",
		"clusterNamespaces={East}": "clusterNamespaces",
		"tls.mutual=true":          "set tls.enabled too",
		"tls.enabled=true,tls.mutual=true,tls.provider=openshift":   "set tls.provider to cert-manager",
		"metrics.enabled=false,metrics.serviceMonitor.enabled=true": "set metrics.enabled too",
		"tls.enabled=true,controlPlane.url=http://webapi:5000":      "clear text",
		"webhook.certManager.issuerRef.name=mine":                   "webhook.certManager.enabled",
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			output, err := helm(t, []string{values}, "template", "ballast", chartDir)
			require.Error(t, err)
			assert.Contains(t, string(output), want)
		})
	}
}
