// Package worker stands in for the kubelets of the sandbox's Kubernetes nodes.
package worker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/kube"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/loop"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

// MaxWorkers is how many addresses there are for workers.
const MaxWorkers = 200

// expiryPoll is how often the kernels look whether a dead path has expired.
const expiryPoll = time.Second

// Config sets up a Fleet.
type Config struct {
	Count int
	// Dir gets a folder for each worker.
	Dir string
	// Launch starts a container whose command is `ballast`. It fills in the spec's path.
	Launch func(process.Spec) (Program, error)
	// Kube is the real control plane, if there is one. Only that needs the workers to renew leases, to
	// mount tokens and to serve `kubectl logs`.
	Kube *kube.ControlPlane
	// Client must not read from a cache.
	Client  client.Client
	Backend *backend.Backend
	CSI     *csi.Driver
	// Exec, if set, answers `kubectl exec`.
	Exec http.Handler
	// LeftToKubelet, if set, picks the pods to ignore.
	LeftToKubelet func(*corev1.Pod) bool
}

// Program is a container's running process.
type Program interface {
	// Done is closed once the program has ended.
	Done() <-chan struct{}
	// ExitCode waits for that.
	ExitCode() int
	Kill()
	// Stop asks the program to end, and kills it after the grace period.
	Stop(grace time.Duration)
}

// Fleet is all the workers of a sandbox.
type Fleet struct {
	Config
	// joining guards changes of workers. Readers take the list as it is.
	joining   sync.Mutex
	addresses atomic.Int64
	workers   atomic.Pointer[[]*worker]
	cached    client.Reader
	log       logr.Logger
	logs      *local.Server
	queue     atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]
	// rewired tells followPaths of a change in the network.
	rewired chan struct{}
}

// Name returns the name of the nth worker, counting from 1.
func Name(n int) string { return fmt.Sprintf("worker-%d.example.com", n) }

// NewFleet registers the workers as Nodes. They run pods while mgr runs.
func NewFleet(ctx context.Context, mgr manager.Manager, cfg Config) (*Fleet, error) {
	f := &Fleet{Config: cfg, cached: mgr.GetClient(), log: mgr.GetLogger().WithName("worker"), rewired: make(chan struct{}, 1)}
	if err := f.setUp(ctx, mgr); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Fleet) setUp(ctx context.Context, mgr manager.Manager) (err error) {
	if f.Kube != nil {
		f.logs, err = local.Serve(f.logsHandler(), f.Kube.PKI.ServerConfig(tls.RequireAndVerifyClientCert))
		if err := errors.Join(err, mgr.Add(manager.RunnableFunc(f.renewLeases))); err != nil {
			return err
		}
	}
	for n := 1; n <= f.Count; n++ {
		if err := f.Join(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: Name(n)}}); err != nil {
			return err
		}
	}
	if err := mgr.Add(manager.RunnableFunc(f.followPaths)); err != nil {
		return err
	}
	keepQueue := func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		f.queue.Store(&queue)
		return nil
	}
	return loop.For(mgr, &corev1.Pod{}).WatchesRawSource(source.Func(keepQueue)).Complete(reconcile.Func(f.reconcilePod))
}

// Close ends the pods' processes. The manager must have stopped.
func (f *Fleet) Close() {
	if f.logs != nil {
		f.logs.Close()
	}
	for _, w := range f.all() {
		f.report(w.powerOff())
		w.kernel.Close()
	}
}

// Names returns the workers' names in order.
func (f *Fleet) Names() []string {
	var names []string
	for _, w := range f.all() {
		names = append(names, w.name)
	}
	return names
}

// Alive reports whether a worker of that name is running.
func (f *Fleet) Alive(name string) bool {
	w, err := f.find(name)
	return err == nil && w.alive.Load()
}

// Kill cuts a worker's power: its pods, paths and storage nodes are gone at once.
func (f *Fleet) Kill(ctx context.Context, name string) error {
	w, err := f.find(name)
	if err != nil {
		return err
	}
	if err := w.powerOff(); err != nil {
		return err
	}
	return f.announce(ctx, w)
}

// Revive boots a killed worker.
func (f *Fleet) Revive(ctx context.Context, name string) error {
	w, err := f.find(name)
	if err != nil {
		return err
	}
	if !w.alive.Swap(true) {
		w.boots.Add(1)
	}
	return f.announce(ctx, w)
}

// Wipe cuts a worker's power, and replaces its disks by blank ones.
func (f *Fleet) Wipe(ctx context.Context, name string) error {
	if err := f.Kill(ctx, name); err != nil {
		return err
	}
	f.Backend.WipeHost(name)
	return nil
}

// SetSilent cuts a worker's kubelet off, or lets it speak again. Meanwhile the Node is not Ready and
// starts no pod, but those that run go on with their I/O.
func (f *Fleet) SetSilent(ctx context.Context, name string, silent bool) error {
	w, err := f.find(name)
	if err != nil {
		return err
	}
	w.silent.Store(silent)
	return f.announce(ctx, w)
}

// CutOff breaks the storage network from one worker to the given others, and mends it to the rest. All of them stay up and Ready.
func (f *Fleet) CutOff(name string, from ...string) error {
	w, err := f.find(name)
	if err != nil {
		return err
	}
	var ips []string
	for _, other := range from {
		peer, err := f.find(other)
		if err != nil {
			return err
		}
		ips = append(ips, peer.ip)
	}
	w.kernel.CutOff(ips...)
	select {
	case f.rewired <- struct{}{}:
	default:
	}
	return nil
}

// SpeedUpPathLoss makes the workers give up on a dead path that many times sooner than Linux does.
func (f *Fleet) SpeedUpPathLoss(factor int) {
	for _, w := range f.all() {
		w.kernel.SpeedUpLoss(factor)
	}
}

// Reboot cuts a worker's power and boots it again.
func (f *Fleet) Reboot(ctx context.Context, name string) error {
	if err := f.Kill(ctx, name); err != nil {
		return err
	}
	return f.Revive(ctx, name)
}

// announce tells the backend, Kubernetes and the worker's pods whether it is alive.
func (f *Fleet) announce(ctx context.Context, w *worker) error {
	f.Backend.SetHostAlive(w.name, w.alive.Load())
	if err := f.reportReadiness(ctx, w); err != nil {
		return fmt.Errorf("update the Node %s: %w", w.name, err)
	}
	var pods corev1.PodList
	if err := f.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": w.name}); err != nil {
		return fmt.Errorf("list the pods of %s: %w", w.name, err)
	}
	for i := range pods.Items {
		f.wake(client.ObjectKeyFromObject(&pods.Items[i]))
	}
	return nil
}

// Connected returns a function that tells, before each I/O, through which paths it goes. Where
// several workers have the volume mounted they take turns, so that each one's paths are tried.
func (f *Fleet) Connected(volumeID string) func() (paths []backend.Path, mounted bool) {
	var turn atomic.Int64
	return func() ([]backend.Path, bool) {
		var consumers [][]backend.Path
		for _, w := range f.all() {
			if paths, mounted := w.kernel.Paths(volumeID); mounted {
				consumers = append(consumers, paths)
			}
		}
		if len(consumers) == 0 {
			return nil, false
		}
		return consumers[int(turn.Add(1))%len(consumers)], true
	}
}

// followPaths keeps the workers' sysfs trees in step with the backend.
func (f *Fleet) followPaths(ctx context.Context) error {
	for {
		changed := f.Backend.Changed()
		var expiry <-chan time.Time
		for _, w := range f.all() {
			f.report(w.kernel.Sync())
			if expiry == nil && w.kernel.Reconnecting() {
				expiry = time.After(expiryPoll)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-expiry:
		case <-f.rewired:
		case <-changed:
			<-time.After(kernelPoll) // Changes come in bursts.
		}
	}
}

func (f *Fleet) all() []*worker { return ptr.Deref(f.workers.Load(), nil) }

func (f *Fleet) find(name string) (*worker, error) {
	workers := f.all()
	i := slices.IndexFunc(workers, func(w *worker) bool { return w.name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no worker %q: use %s to %s", name, Name(1), Name(f.Count))
	}
	return workers[i], nil
}

// wake has a pod looked at again. Before the loop has started there is no need.
func (f *Fleet) wake(pod client.ObjectKey) {
	if queue := f.queue.Load(); queue != nil {
		(*queue).Add(reconcile.Request{NamespacedName: pod})
	}
}

// report logs an error that no caller could act on.
func (f *Fleet) report(err error) {
	if err != nil {
		f.log.Error(err, "Background work failed")
	}
}
