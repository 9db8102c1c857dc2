package integration_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/operator/uninstall"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestInstallation(t *testing.T) {
	t.Parallel()
	var traffic harness.Traffic
	metricsAddress := loopbackAddress(t)
	env := harness.Start(t, harness.Options{Example: true, Volumes: 1, Sandbox: traffic.Watch(sandbox.Options{
		Workers: 4, Timing: "idle=1s",
		OperatorArgs: []string{"--leader-elect", "--zap-log-level=info", "--metrics-bind-address=" + metricsAddress},
	})})

	step(t, env, "an idle cluster causes no writes", func(_ *testing.T, env *harness.Env) { awaitSilence(env, &traffic) })
	step(t, env, "immutable fields are refused", refusesImmutableEdits)
	step(t, env, "lists are refused past their limit", refusesLongLists)
	step(t, env, "an incomplete or edited operation is refused", refusesBadOperations)
	step(t, env, "bad options of Node Guard are refused by name", refusesBadGuardOptions)
	step(t, env, "a malformed backup policy is refused with its position", refusesBadBackupPolicies)
	step(t, env, "only the operator changes workerNode", guardsWorkerNode)
	step(t, env, "metrics are for those who may get them", func(t *testing.T, env *harness.Env) {
		code := func(token string) int {
			code, _ := getMetrics(t, "https://"+metricsAddress, token)
			return code
		}
		assert.Equal(t, http.StatusUnauthorized, code(""))
		assert.Equal(t, http.StatusUnauthorized, code("made-up"))
		assert.Equal(t, http.StatusForbidden, code(strings.TrimSpace(env.Kubectl("create", "token", "default"))))
		assert.Equal(t, http.StatusOK, code(env.Sandbox.Config.BearerToken))
	})
	step(t, env, "kinds that are not served are reported", func(t *testing.T, env *harness.Env) {
		reportsUnservedKinds(t, env, metricsAddress)
	})
	step(t, env, "the garbage collector spares the storage plane of a pruned cluster", survivesPruning)
	step(t, env, "the operator stands by while another holds the lease", standsBy)

	env.BudgetsAre(3)
	env.StopOperator()
	step(t, env, "an uninstall ends merges, or else changes nothing", uninstallEndsMerges)
	step(t, env, "the webhooks' certificate is trusted all through its renewal", certificateRenews)
}

func getMetrics(t *testing.T, server, token string) (code int, page string) {
	t.Helper()
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} // The certificate is self-signed.
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server+"/metrics", http.NoBody)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := transport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(content)
}

func guardsWorkerNode(_ *testing.T, env *harness.Env) {
	patch := []string{
		"patch", "sn", env.StorageNodes()[0].Name, "--dry-run=server", "--type=merge", "-p", `{"spec":{"workerNode":"elsewhere"}}`,
	}
	env.Kubectl("create", "rolebinding", "neighbour", "--clusterrole=ballast", "--serviceaccount=simplyblock:neighbour")
	for _, user := range []string{"--as=", "--as=system:serviceaccount:simplyblock:neighbour"} {
		env.Eventually(func() error {
			if output, _ := env.TryKubectl(append(patch, user)...); !strings.Contains(output, "only the operator may change it") {
				return errors.New(output)
			}
			return nil
		})
	}
	env.Kubectl(append(patch, "--as=system:serviceaccount:simplyblock:simplyblock-operator")...)
}

func survivesPruning(t *testing.T, env *harness.Env) {
	effects := env.Effects()
	load := env.StartWorkload()
	cluster, set, pool, nodes := env.Cluster(), exampleSet(), examplePool(), env.StorageNodes()
	agents := exampleAgents()
	for _, obj := range []client.Object{set, pool, agents} {
		env.Get(obj)
	}
	agentsUID := agents.UID
	for _, obj := range []client.Object{cluster, set, pool} {
		require.NoError(t, env.Client.Delete(t.Context(), obj, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	}
	for _, obj := range []client.Object{cluster, set, pool, &nodes[0]} {
		env.WaitGone(obj)
	}

	newCluster := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(cluster.Name), Spec: cluster.Spec}
	newSet := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(set.Name), Spec: set.Spec}
	newPool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta(pool.Name), Spec: pool.Spec}
	env.Create(newPool, newSet, newCluster)
	for _, obj := range []status.Object{newCluster, newSet, newPool} {
		env.WaitFor(obj, func() bool { return status.Ready(obj).Status == metav1.ConditionTrue })
	}
	assert.Equal(t, cluster.Status.UUID, newCluster.Status.UUID)
	assert.Equal(t, pool.Status.UUID, newPool.Status.UUID)
	for i, node := range env.StorageNodes() {
		assert.Equal(t, []string{nodes[i].Name, nodes[i].Status.UUID}, []string{node.Name, node.Status.UUID})
	}
	env.Get(agents)
	assert.Equal(t, agentsUID, agents.UID)
	load.Verify()
	assert.Empty(t, effects())
}

func uninstallEndsMerges(t *testing.T, env *harness.Env) {
	ctx, cluster, volume := t.Context(), env.Cluster(), env.Volumes[0]
	backend, err := simplyblock.New(
		simplyblock.Config{BaseURL: env.Sandbox.BackendURL, Token: storage.Secret(env.Sandbox.AdminToken), Timeout: time.Minute},
	)
	require.NoError(t, err)
	_, err = backend.CreateMergePolicy(ctx, cluster.Status.UUID, "somebody-elses", 9)
	require.NoError(t, err)
	merge, err := backend.CreateMergePolicy(ctx, cluster.Status.UUID, backupchain.MergePolicy(volume.ID), 9)
	require.NoError(t, err)
	require.NoError(t, backend.AttachBackupPolicy(ctx, cluster.Status.UUID, merge, volume.ID))
	chain := backupchain.NewChain(cluster, volume.ID)
	require.NoError(t, client.IgnoreAlreadyExists(env.Client.Create(ctx, chain)))
	env.Get(chain)
	chain.Status.FoldAge = &metav1.Duration{Duration: time.Hour}
	require.NoError(t, env.Client.Status().Update(ctx, chain))
	env.Edit(cluster, func() { cluster.Finalizers = append(cluster.Finalizers, "example.com/not-ours") })

	env.Kubectl("create", "deployment", "ballast", "--image=placeholder", "--replicas=2")
	operator := &appsv1.Deployment{ObjectMeta: harness.Meta("ballast")}
	uninstaller := uninstall.Uninstaller{
		Client:     env.Client,
		Backend:    backend,
		Deployment: client.ObjectKeyFromObject(operator),
		Log:        log.New(t.Output(), "", 0),
	}

	env.Backend.SetUnreachable(true)
	require.ErrorContains(t, uninstaller.Run(ctx), "would go on merging backups")
	env.Get(operator)
	assert.EqualValues(t, 2, *operator.Spec.Replicas)
	assert.Contains(t, env.Cluster().Finalizers, v1alpha1.FinalizerCluster)
	env.BudgetsAre(3)
	env.Backend.SetUnreachable(false)

	abandoned := harness.Op("abandoned", v1alpha1.ActionRestart, env.StorageNodes()[0])
	abandoned.Finalizers = []string{v1alpha1.FinalizerOperation}
	env.Create(abandoned)
	require.ErrorContains(t, uninstaller.Run(ctx), "StorageNodeOps simplyblock/abandoned is under way")
	env.Kubectl("annotate", "deployment", "ballast", uninstall.AnnotationForce+"=true")
	require.NoError(t, uninstaller.Run(ctx))

	policies, err := backend.BackupPolicies(ctx, cluster.Status.UUID)
	require.NoError(t, err)
	require.Len(t, policies, 1)
	assert.Equal(t, "somebody-elses", policies[0].Name)
	env.Get(chain)
	assert.Nil(t, chain.Status.FoldAge)
	env.Get(abandoned)
	assert.Empty(t, abandoned.Finalizers)
	assert.Equal(t, []string{"example.com/not-ours"}, env.Cluster().Finalizers)
	assert.Nil(t, meta.FindStatusCondition(env.Cluster().Status.Conditions, v1alpha1.ConditionWorkersProtected))
	env.BudgetsAre(0)
}

func certificateRenews(t *testing.T, env *harness.Env) {
	clock := clocktesting.NewFakePassiveClock(time.Now())
	replica := func() *cert.Keeper {
		return &cert.Keeper{Client: env.Client, Namespace: sandbox.Namespace, Clock: clock}
	}
	// sync returns the certificate that a replica then serves.
	sync := func(keeper *cert.Keeper) *x509.Certificate {
		require.NoError(t, keeper.Sync(t.Context()))
		served, err := keeper.Certificate(nil)
		require.NoError(t, err)
		return served.Leaf
	}
	trusted := func(certificate *x509.Certificate) bool {
		mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: cert.Mutating}}
		validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: cert.Validating}}
		env.Get(mutating)
		env.Get(validating)
		bundle := mutating.Webhooks[0].ClientConfig.CABundle
		for _, webhook := range validating.Webhooks {
			require.Equal(t, bundle, webhook.ClientConfig.CABundle)
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(bundle)
		_, err := certificate.Verify(x509.VerifyOptions{Roots: roots, DNSName: cert.Service + ".simplyblock.svc"})
		return err == nil
	}
	a, b := replica(), replica()
	require.Error(t, a.Ready(nil))
	first := sync(a)
	assert.True(t, trusted(first))
	assert.True(t, first.Equal(sync(b)), "replicas share one certificate")

	const day = 24 * time.Hour
	clock.SetTime(time.Now().Add(240 * day))
	sync(a)
	assert.True(t, first.Equal(sync(a)), "it is not yet due")
	clock.SetTime(time.Now().Add(250 * day))
	assert.True(t, first.Equal(sync(a)), "the new authority is published before its certificate is served")
	clock.SetTime(time.Now()) // Certificates are dated by the real clock.
	second := sync(a)
	assert.False(t, first.Equal(second))
	assert.True(t, trusted(second))
	assert.True(t, trusted(first), "the other replica still serves it")
	assert.True(t, second.Equal(sync(b)))

	env.Delete(&corev1.Secret{ObjectMeta: harness.Meta(cert.Secret)})
	assert.True(t, trusted(sync(a)))
	assert.False(t, trusted(second), "deleting the Secret revokes its key")
}
