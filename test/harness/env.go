// Package harness has the short ways to drive and watch a cluster that the simulation's tests and the
// sandbox's share. Start gives a test a real sandbox; package sim gives it a simulated cluster.
package harness

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
	"github.com/ballast-storage/ballast/internal/sandbox/workload"
)

// Operator is the operator under test, over all its runs.
type Operator interface {
	// StopOperator kills it, StartOperator starts it again, and KillOperator does both.
	StopOperator() error
	StartOperator() error
	KillOperator() error
	WaitForOperator(ctx context.Context) error
	// ReadOperatorLog returns all that it has logged.
	ReadOperatorLog() string
}

// Env is one test's cluster. Its methods fail that test on an error, unless they return one.
type Env struct {
	// Sandbox is nil in the simulation.
	Sandbox  *sandbox.Sandbox
	Testbed  *sandbox.Testbed
	Operator Operator
	Client   client.WithWatch
	Backend  *backend.Backend
	// Volumes are the example's. Volume i starts on StorageNodes()[i % nodes], its pod on Worker(i%workers + 1).
	Volumes []Volume
	// Timeout bounds each wait.
	Timeout time.Duration

	t      testing.TB
	source workload.Source
}

// NewEnv wraps a running cluster, whose volumes source opens by their URL.
func NewEnv(t testing.TB, testbed *sandbox.Testbed, operator Operator, source workload.Source, timeout time.Duration) *Env {
	return &Env{Testbed: testbed, Operator: operator, Client: testbed.Client, Backend: testbed.Backend, Timeout: timeout, t: t, source: source}
}

// For returns the same cluster for use in a subtest.
func (e *Env) For(t testing.TB) *Env {
	sub := *e
	sub.t = t
	return &sub
}

// CreateExample builds the example cluster, and waits until it is ready for maintenance.
func (e *Env) CreateExample(example sandbox.Example) {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), e.Timeout)
	defer cancel()
	var err error
	e.Volumes, err = e.Testbed.CreateExample(ctx, example)
	require.NoError(e.t, err)
}

// StopOperator kills the operator, and leaves it down.
func (e *Env) StopOperator() {
	e.t.Helper()
	require.NoError(e.t, e.Operator.StopOperator())
}

// StartOperator starts a stopped operator, and waits until it is ready.
func (e *Env) StartOperator() {
	e.t.Helper()
	require.NoError(e.t, e.Operator.StartOperator())
	require.NoError(e.t, e.Operator.WaitForOperator(e.t.Context()))
}

// KillOperator kills the operator, and waits until its successor is ready.
func (e *Env) KillOperator() {
	e.t.Helper()
	e.StopOperator()
	e.StartOperator()
}

// OperatorLog returns all that the operator has logged.
func (e *Env) OperatorLog() string { return e.Operator.ReadOperatorLog() }

// SetTiming changes how long the backend's steps take from now on.
func (e *Env) SetTiming(edit func(*backend.Timing)) {
	timing := e.Backend.Timing()
	edit(&timing)
	e.Backend.SetTiming(timing)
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

// Annotate sets an annotation on an object, or removes it if the value is empty.
func (e *Env) Annotate(object client.Object, key, value string) {
	e.t.Helper()
	e.Edit(object, func() {
		annotations := labels.Merge(object.GetAnnotations(), labels.Set{key: value})
		if value == "" {
			delete(annotations, key)
		}
		object.SetAnnotations(annotations)
	})
}

// Override lets a request pass the safety budget for that long.
func (e *Env) Override(object client.Object, duration time.Duration) {
	e.t.Helper()
	e.Annotate(object, v1alpha1.AnnotationOverrideUntil, time.Now().Add(duration).Format(time.RFC3339))
}

// Delete asks for an object's deletion. WaitGone waits for it.
func (e *Env) Delete(object client.Object) {
	e.t.Helper()
	require.NoError(e.t, e.Client.Delete(e.t.Context(), object))
}

// Apply applies YAML documents. Testbed.Apply returns the error instead.
func (e *Env) Apply(documents string) {
	e.t.Helper()
	require.NoError(e.t, e.Testbed.Apply(e.t.Context(), []byte(documents)))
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
	api := csi.REST{URL: e.Testbed.BackendURL + "/api/v2", Token: e.Testbed.AdminToken, Transport: e.Testbed.Transport}
	return api.Call(e.t.Context(), method, path, body, reply)
}

// StorageNodes returns the StorageNodes in the order of their workers and slots.
func (e *Env) StorageNodes() []v1alpha1.StorageNode {
	e.t.Helper()
	nodes, err := e.Testbed.StorageNodes(e.t.Context())
	require.NoError(e.t, err)
	return nodes
}

// KillWorker cuts a worker's power.
func (e *Env) KillWorker(name string) {
	e.t.Helper()
	require.NoError(e.t, e.Testbed.Workers.Kill(e.t.Context(), name))
}

// ReviveWorker boots a killed worker.
func (e *Env) ReviveWorker(name string) {
	e.t.Helper()
	require.NoError(e.t, e.Testbed.Workers.Revive(e.t.Context(), name))
}
