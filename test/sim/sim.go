// Package sim runs the real operator against the sandbox's backend and a Kubernetes API in memory, in
// one process and in virtual time. The operator keeps its shipped waits, and the backend the lags of
// the real one.
//
// A seed replays a run exactly. Every request, watch event and queued reconcile takes a delay that
// depends only on the seed, on what it is and on the time. Virtual time moves only when all
// goroutines wait, so those delays decide what happens next, and Go's scheduler does not.
package sim

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ballast-storage/ballast/internal/operator"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
	"github.com/ballast-storage/ballast/internal/sandbox/workload"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim/apiserver"
	"github.com/ballast-storage/ballast/test/sim/kubecontrollers"
)

// timeout bounds each wait, in virtual time. It outlasts the operator's stall time.
const timeout = 2 * time.Hour

var (
	defaultSeed = flag.Uint64("sim.seed", 1, "the seed of the simulations that do not choose their own")
	printLog    = flag.Bool("sim.log", false, "print the operator's whole log after each simulation")
)

// Options describe a simulated cluster.
type Options struct {
	// Seed defaults to the flag -sim.seed.
	Seed    uint64
	Workers int
	// Example, if set, is created before the test begins.
	Example *sandbox.Example
	// Timing changes how long the backend's steps take.
	Timing func(*backend.Timing)
	// OperatorStopped leaves it to the test to start the operator.
	OperatorStopped bool
	OperatorArgs    []string
	// OperatorEnv holds variables by name.
	OperatorEnv map[string]string
	// WrapKubernetes and WrapBackend see the operator's requests.
	WrapKubernetes, WrapBackend sandbox.Middleware
}

// WithVolumes describes the example cluster with that many volumes.
func WithVolumes(count int) Options { return Options{Example: &sandbox.Example{Volumes: count}} }

// Env is a simulated cluster.
type Env struct {
	*harness.Env

	// Config reaches the API server as an administrator.
	Config *rest.Config
	// Traffic counts the operator's requests.
	Traffic harness.Traffic
	// Pods answers the commands that the operator runs in pods.
	Pods Pods

	t       *testing.T
	options Options
	network *network
	// pluginDir holds the kubeconfig and the cache of the plugin.
	pluginDir string
	api       *apiserver.Server
	operator  *operatorRuns
	// apiForOperator and backendForOperator are the servers behind the test's middlewares.
	apiForOperator, backendForOperator http.Handler
	// running are the goroutines that must end before the test does.
	running         sync.WaitGroup
	deniedOnPurpose bool
}

// Run is a parallel test with a simulated cluster of its own. It fails if the operator panics or
// lacks a permission. Virtual time allows neither t.Run nor t.Parallel inside.
func Run(t *testing.T, options Options, test func(t *testing.T, env *Env)) {
	t.Helper()
	t.Parallel()
	Simulate(t, options, test)
}

// Simulate is Run for a test that needs several simulations, one after the other.
func Simulate(t *testing.T, options Options, test func(t *testing.T, env *Env)) {
	t.Helper()
	options.Seed, options.Workers = cmp.Or(options.Seed, *defaultSeed), cmp.Or(options.Workers, sandbox.DefaultWorkers)
	synctest.Test(t, func(t *testing.T) {
		env := &Env{t: t, options: options, network: newNetwork(options.Seed)}
		t.Cleanup(env.finish)
		env.start()
		if !options.OperatorStopped {
			env.StartOperator()
		}
		if options.Example != nil {
			env.CreateExample(*options.Example)
			env.WaitIdle()
		}
		test(t, env)
	})
}

// init silences the global loggers, since each simulation has its own. The default error handlers would
// also sleep under a global lock. These globals have no lock, so they must be set before any test starts.
func init() {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil
	debug.SetGCPercent(800) // A simulation holds little and allocates much.
}

// start brings up all but the operator.
func (e *Env) start() {
	ctx := e.t.Context()
	e.operator, e.pluginDir = &operatorRuns{env: e}, e.t.TempDir()
	require.NoError(e.t, os.WriteFile(filepath.Join(e.pluginDir, "kubeconfig"), []byte(kubeconfig), 0o600))
	e.api = apiserver.New(apiserver.Config{
		Seed: e.options.Seed, Delay: e.network.delay, Webhooks: e.network.link(ctx, "api-server", e.operator),
		Logs: func(pod client.ObjectKey, container string, lines int) (string, bool) {
			return e.Testbed.Workers.Tail(pod, container, lines)
		},
	})
	wraps := e.Traffic.Watch(sandbox.Options{WrapKubernetes: e.options.WrapKubernetes, WrapBackend: e.options.WrapBackend})
	e.apiForOperator, e.backendForOperator = wraps.WrapKubernetes(e.api), wraps.WrapBackend(e.network)
	e.Config = e.network.kubeConfig(ctx, "admin", e.api)
	scheme, err := sharedScheme()
	require.NoError(e.t, err)
	testbed := &sandbox.Testbed{Transport: e.network.link(ctx, "stand-ins", e.network)}
	testbed.Client, err = client.NewWithWatch(e.Config, client.Options{Scheme: scheme, Mapper: apiserver.Mapper()})
	require.NoError(e.t, err)
	e.install(testbed)

	standIns, err := e.network.newManager(ctx, e.network.kubeConfig(ctx, "stand-ins", e.api),
		manager.Options{Scheme: scheme, Logger: logr.Discard()})
	require.NoError(e.t, err)
	timing := backend.RealTiming()
	if e.options.Timing != nil {
		e.options.Timing(&timing)
	}
	require.NoError(e.t, testbed.Assemble(ctx, standIns, sandbox.Parts{
		Dir:     e.t.TempDir(),
		Backend: backend.Config{Timing: timing, Seed: e.options.Seed, S3Transport: testbed.Transport},
		Workers: worker.Config{Count: e.options.Workers, Launch: e.launch},
		Serve:   func(handler http.Handler) (string, error) { return e.network.serve(handler), nil },
	}))
	e.Env = harness.NewEnv(e.t, testbed, e.operator, volumeSource(testbed), timeout)
	// This must come before the removal of the folder, and so be registered after it.
	e.t.Cleanup(func() {
		e.running.Wait()
		testbed.Workers.Close()
	})
	require.NoError(e.t, kubecontrollers.SetupWithManager(standIns))
	e.Go(func() { _ = standIns.Start(ctx) }) // It fails only if the test ends while it starts.
	e.Go(func() { assert.NoError(e.t, testbed.Backend.Run(ctx)) })
	require.True(e.t, standIns.GetCache().WaitForCacheSync(ctx))
}

// install creates what the charts of Ballast and simplyblock would. The API server has the CRDs already.
func (e *Env) install(testbed *sandbox.Testbed) {
	ctx := e.t.Context()
	for _, name := range []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease} {
		require.NoError(e.t, testbed.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	require.NoError(e.t, testbed.CreateNamespace(ctx))
	for _, object := range shippedObjects() {
		require.NoError(e.t, testbed.Client.Create(ctx, object.DeepCopy()))
	}
	require.NoError(e.t, testbed.CreateControlPlane(ctx))
}

var sharedScheme = sync.OnceValues(operator.Scheme)

var shippedObjects = sync.OnceValue(func() []*unstructured.Unstructured {
	roles, rolesErr := sandbox.ReadManifests("rbac")
	webhooks, webhooksErr := sandbox.ReadManifests("webhook")
	utilruntime.Must(errors.Join(rolesErr, webhooksErr, addAuthority(webhooks))) // They are embedded.
	return append(roles, webhooks...)
})

var panicLine = regexp.MustCompile(`.*Observed a panic.*`)

// finish runs after the test's context has ended.
func (e *Env) finish() {
	// What is left has been told to end, but may be in the middle of a pause.
	<-time.After(time.Hour)
	log := e.operator.ReadOperatorLog()
	if !e.deniedOnPurpose {
		assert.Empty(e.t, e.api.Denials(), "the operator lacks a permission")
	}
	assert.Empty(e.t, panicLine.FindString(log), "the operator has panicked")
	if lines := strings.Split(log, "\n"); *printLog {
		e.t.Log("The operator's log:\n" + log)
	} else if e.t.Failed() {
		e.t.Logf("Replay with -sim.seed=%d, and add -sim.log for the whole log. It ends:\n%s",
			e.options.Seed, strings.Join(lines[max(len(lines)-20, 0):], "\n"))
	}
}

// Go runs work in the background. It must end with the test's context.
func (e *Env) Go(work func()) { e.running.Go(work) }

// Pass lets virtual time pass, to show that something does not happen or to reach a date.
func (e *Env) Pass(duration time.Duration) { <-time.After(duration) }

// Serve makes a handler reachable for the operator and the backend, and returns its URL.
func (e *Env) Serve(handler http.Handler) string { return e.network.serve(handler) }

// ExpectDenials tells that the test takes permissions away from the operator on purpose.
func (e *Env) ExpectDenials() { e.deniedOnPurpose = true }

// volumeSource writes after each change of the backend, so that no outage is too brief to show, and
// every few seconds besides.
func volumeSource(testbed *sandbox.Testbed) workload.Source {
	return workload.Source{
		Open: func(ctx context.Context, url string) (workload.Device, error) {
			namespace, name, _ := strings.Cut(strings.TrimPrefix(url, "/"), "/")
			return testbed.OpenVolume(ctx, client.ObjectKey{Namespace: namespace, Name: name})
		},
		Pause: func(ctx context.Context) {
			select {
			case <-ctx.Done():
			case <-testbed.Backend.Changed():
			case <-time.After(5 * time.Second):
			}
		},
	}
}
