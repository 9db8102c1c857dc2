// Package harness gives a test a sandbox of its own, and short ways to drive and watch it.
package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

// logAlarm matches the lines of the operator's log that fail a test: a race, a panic, a missing right.
var logAlarm = regexp.MustCompile(`(?m)^.*(WARNING: DATA RACE|^panic: |^fatal error: |Observed a panic|is forbidden: [Uu]ser ).*$`)

// Options configure an Env.
type Options struct {
	// Sandbox needs neither Dir nor Ballast.
	Sandbox sandbox.Options
	// Example creates the example cluster, with Volumes PVCs, after the hooks have edited it.
	Example     bool
	Volumes     int
	EditCluster func(*v1alpha1.StorageCluster)
	EditSet     func(*v1alpha1.StorageNodeSet)
	EditPool    func(*v1alpha1.StoragePool)
}

// Env is one test's sandbox. Its methods fail that test on an error, unless they return one.
type Env struct {
	Sandbox *sandbox.Sandbox
	Client  client.WithWatch
	Backend *backend.Backend
	// Volumes are the example's. Volume i starts on StorageNodes()[i % nodes], its pod on Worker(i%workers + 1).
	Volumes []Volume

	t testing.TB
}

// Start starts a sandbox that ends with the test. The test fails if the operator crashes, races,
// panics or lacks a right.
func Start(t testing.TB, options Options) *Env {
	t.Helper()
	options.Sandbox.Dir = t.TempDir()
	if options.Sandbox.Ballast == "" {
		options.Sandbox.Ballast = Program(t, "ballast")
	}
	box, err := sandbox.Start(t.Context(), options.Sandbox)
	require.NoError(t, err)
	env := &Env{Sandbox: box, Client: box.Client, Backend: box.Backend, t: t}
	t.Cleanup(env.finish)
	if options.Example {
		ctx, cancel := context.WithTimeout(t.Context(), Timeout)
		defer cancel()
		env.Volumes, err = box.CreateExample(ctx, sandbox.Example{
			Volumes: options.Volumes, EditCluster: options.EditCluster, EditSet: options.EditSet, EditPool: options.EditPool,
		})
		require.NoError(t, err)
		env.WaitForPaths()
	}
	return env
}

func (e *Env) finish() {
	e.Sandbox.Stop()
	assert.NoError(e.t, e.Sandbox.OperatorCrashes()) //nolint:testifylint // The logs below must still be printed.
	assert.Empty(e.t, logAlarm.FindAllString(e.OperatorLog(), 5), "in the operator's log")
	if e.t.Failed() {
		for name, lines := range map[string]int{sandbox.Log: 10, sandbox.OperatorLog: 15} {
			e.t.Logf("The end of %s:\n%s", name, process.Tail(filepath.Join(e.Sandbox.Dir, name), lines))
		}
	}
}

// For returns the same sandbox for use in a subtest.
func (e *Env) For(t testing.TB) *Env {
	sub := *e
	sub.t = t
	return &sub
}

// OperatorLog returns all that the operator has logged.
func (e *Env) OperatorLog() string {
	content, _ := os.ReadFile(filepath.Join(e.Sandbox.Dir, sandbox.OperatorLog)) // There is none without an operator.
	return string(content)
}

// Meta names an object in the operator's namespace.
func Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: name}
}

// Worker returns the name of the nth worker, counting from 1.
func Worker(n int) string { return worker.Name(n) }

// Create creates objects.
func (e *Env) Create(objects ...client.Object) {
	e.t.Helper()
	for _, object := range objects {
		require.NoError(e.t, e.Client.Create(e.t.Context(), object))
	}
}

// Get reads an object anew.
func (e *Env) Get(object client.Object) {
	e.t.Helper()
	require.NoError(e.t, e.refresh(e.t.Context(), object))
}

// Edit reads an object anew, and patches what change does to it.
func (e *Env) Edit(object client.Object, change func()) {
	e.t.Helper()
	e.Get(object)
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	change()
	require.NoError(e.t, e.Client.Patch(e.t.Context(), object, patch))
}

// Delete asks for an object's deletion. WaitGone waits for it.
func (e *Env) Delete(object client.Object) {
	e.t.Helper()
	require.NoError(e.t, e.Client.Delete(e.t.Context(), object))
}

// Apply applies YAML documents. Sandbox.Apply returns the error instead.
func (e *Env) Apply(documents string) {
	e.t.Helper()
	require.NoError(e.t, e.Sandbox.Apply(e.t.Context(), []byte(documents)))
}

// Kubectl runs kubectl in the operator's namespace, and returns its output.
func (e *Env) Kubectl(args ...string) string {
	e.t.Helper()
	output, err := e.TryKubectl(args...)
	require.NoError(e.t, err, output)
	return output
}

// TryKubectl is Kubectl for a command that may fail.
func (e *Env) TryKubectl(args ...string) (string, error) {
	return e.kubectlWithin(Timeout, args)
}

func (e *Env) kubectlWithin(limit time.Duration, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(e.t.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(e.Sandbox.KubeBin, "kubectl"), append([]string{"--namespace", sandbox.Namespace}, args...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+e.Sandbox.Kubeconfig, "KUBECACHEDIR="+filepath.Join(e.Sandbox.Dir, "kubectl-cache"))
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// REST calls the backend as an administrator, at a path below /api/v2. It decodes the answer into
// reply and returns its Location header. Both body and reply may be nil.
func (e *Env) REST(method, path string, body, reply any) string {
	e.t.Helper()
	location, err := e.TryREST(method, path, body, reply)
	require.NoError(e.t, err)
	return location
}

// TryREST is REST for a call that may fail. A status other than 2xx is a *csi.RefusalError.
func (e *Env) TryREST(method, path string, body, reply any) (string, error) {
	api := csi.REST{URL: e.Sandbox.BackendURL + "/api/v2", Token: e.Sandbox.AdminToken}
	return api.Call(e.t.Context(), method, path, body, reply)
}

// StorageNodes returns the StorageNodes in the order of their workers and slots.
func (e *Env) StorageNodes() []v1alpha1.StorageNode {
	e.t.Helper()
	nodes, err := e.Sandbox.StorageNodes(e.t.Context())
	require.NoError(e.t, err)
	return nodes
}

// KillWorker cuts a worker's power.
func (e *Env) KillWorker(name string) {
	e.t.Helper()
	require.NoError(e.t, e.Sandbox.Workers.Kill(e.t.Context(), name))
}

// ReviveWorker boots a killed worker.
func (e *Env) ReviveWorker(name string) {
	e.t.Helper()
	require.NoError(e.t, e.Sandbox.Workers.Revive(e.t.Context(), name))
}
