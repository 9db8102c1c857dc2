//go:build e2e

package badday_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestNoWayOfTakingAPodGetsPastTheBudget(t *testing.T) {
	env := start(t, sandbox.Options{})
	workload := env.StartWorkload(onEachNode(env)...)

	require.ErrorContains(t, env.Evict(env.SPDKPod(two)), "is not being drained")
	refused(t, env, "is not being drained", "delete", "pod", env.SPDKPod(two).Name)

	env.Kubectl(harness.DrainArgs(one, "--disable-eviction")...)
	assert.Equal(t, "offline", env.BackendStatus(env.StorageNodes()[0]))
	refused(t, env, "2 hosts would be out", harness.DrainArgs(two, "--disable-eviction")...)
	refused(t, env, "2 hosts would be out", harness.DrainArgs(three, "--pod-selector=role="+manifest.GateRole, "--timeout=3s")...)

	env.StopOperator()
	refused(t, env, "has not released its worker", harness.DrainArgs(two, "--disable-eviction")...)
	refused(t, env, "has not released its worker", "delete", "pods", "--selector=role="+manifest.SPDKRole, "--force")
	env.StartOperator()

	cluster := env.Cluster()
	env.Kubectl("delete", "storagecluster", cluster.Name, "--cascade=foreground")
	refused(t, env, "has been deleted, but its storage still runs", harness.DrainArgs(two, "--timeout=3s")...)

	env.Kubectl("uncordon", one, two, three)
	env.Create(&v1alpha1.StorageCluster{ObjectMeta: harness.Meta(cluster.Name), Spec: cluster.Spec})
	workload.Verify()
	assert.Equal(t, 1, env.Backend.Stats().MaxHostsDown)
}

func TestADeathCountsBeforeTheBackendHasNoticedIt(t *testing.T) {
	env := start(t, sandbox.Options{Timing: "monitor=5s,health=5s"})
	workload, effects := env.StartWorkload(onEachNode(env)...), env.Effects()
	env.KillWorker(three)
	op := harness.Op("restart", v1alpha1.ActionRestart, env.StorageNodes()[0])
	env.Create(op)
	env.OpSays(op, "worker-3")
	assert.Zero(t, effects()["node.shutdown"])

	env.Kubectl("annotate", "storagenodeops", op.Name, v1alpha1.AnnotationOverrideUntil+"="+time.Now().AddDate(0, 0, 7).Format(time.RFC3339))
	env.OpSays(op, "more than a day ahead")
	workload.Verify()
}

func TestMaintenanceWithoutADrain(t *testing.T) {
	env := start(t, sandbox.Options{})
	workload := env.StartWorkload(onEachNode(env)...)
	output, err := ballast(t, env, "maintenance", "start", "worker-1")
	require.NoError(t, err, output)
	env.KillWorker(one)
	output, err = ballast(t, env, "maintenance", "start", "worker-2", "--timeout=3s")
	require.Error(t, err, output)
	env.ReviveWorker(one)
	output, err = ballast(t, env, "maintenance", "end", "worker-1")
	require.NoError(t, err, output)
	env.Kubectl("wait", "node/"+one, "--for=condition=StorageInSync", "--timeout=0")
	assert.Zero(t, env.Backend.Stats().HostsDown)
	workload.Verify()
}

func TestTheWebhookIsHeardOrMissed(t *testing.T) {
	env := start(t, sandbox.Options{})
	configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: cert.Validating}}
	env.Get(configuration)
	i := slices.IndexFunc(configuration.Webhooks, func(w admissionv1.ValidatingWebhook) bool { return strings.HasPrefix(w.Name, "eviction.") })
	target := configuration.Webhooks[i].ClientConfig

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(target.CABundle)
	tenant := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS13}}}
	forged, err := http.NewRequestWithContext(t.Context(), http.MethodPost, (*target.URL)[:strings.LastIndex(*target.URL, "/")+1], nil)
	require.NoError(t, err)
	reply, err := tenant.Do(forged)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	assert.Equal(t, http.StatusNotFound, reply.StatusCode)

	closed, err := local.ReservePort()
	require.NoError(t, err)
	defer closed.Release()
	env.Edit(configuration, func() { configuration.Webhooks[i].ClientConfig.URL = new("https://" + closed.Address() + "/") })
	env.Kubectl("wait", "storagecluster", "--all", "--for=condition=WebhookReachable=false", "--timeout=90s")
	output, err := ballast(t, env, "plan", "upgrade")
	require.Error(t, err)
	assert.Contains(t, output, "9443")
}
