package worker

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/kernel"
)

type worker struct {
	name, ip, hostNQN string
	// root is the folder that stands for the host's "/".
	root   string
	kernel *kernel.Kernel
	alive  atomic.Bool
	// silent means that the kubelet is cut off, while the pods and the kernel go on.
	silent atomic.Bool
	boots  atomic.Int64

	// mu guards pods and all that they hold.
	mu   sync.Mutex
	pods map[client.ObjectKey]*podRun
}

// podRun is what a worker remembers of a pod that it has admitted.
type podRun struct {
	uid         types.UID
	startedAt   metav1.Time
	mounted     bool
	attachments []attachment
	containers  []*container
}

// reports tells whether Kubernetes hears from the worker.
func (w *worker) reports() bool { return w.alive.Load() && !w.silent.Load() }

func (w *worker) podDir(uid types.UID) string { return filepath.Join(w.root, "pods", string(uid)) }

func (w *worker) powerOff() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.alive.Store(false)
	for _, run := range w.pods {
		run.mounted = false
		run.kill()
	}
	return w.kernel.Crash()
}

// forget ends what is left of a pod that is gone, or that another of its name has replaced.
func (w *worker) forget(key client.ObjectKey, current types.UID) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	run := w.pods[key]
	if run == nil || run.uid == current {
		return nil
	}
	delete(w.pods, key)
	run.kill()
	return errors.Join(w.kernel.Unmount(string(run.uid)), os.RemoveAll(w.podDir(run.uid)))
}

func (w *worker) hasMounted(key client.ObjectKey) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pods[key] != nil && w.pods[key].mounted
}

func (r *podRun) kill() {
	for _, c := range r.containers {
		c.kill()
	}
}
