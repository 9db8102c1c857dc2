package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

// DefaultWorkers is the size of a sandbox unless Options say otherwise.
const DefaultWorkers = 5

// Middleware wraps a handler. It may call the sandbox's KillOperator, StopOperator and StartOperator.
type Middleware func(http.Handler) http.Handler

// Options configure a sandbox. Only Dir is required.
type Options struct {
	// Dir must be new, empty, or an earlier sandbox's.
	Dir     string
	Workers int
	// Timing is a list such as "restart=2s,settle=1s".
	Timing string
	// S3 is where the example cluster keeps its backups. Default: the embedded server.
	S3 s3.Target
	// NoOperator leaves out the operator and its webhooks.
	NoOperator bool
	// RealPods prepares for an installation from the chart. It leaves out the operator, its CRDs, its
	// permissions and the ControlPlane, and runs what pods and Services need of Kubernetes.
	RealPods bool
	// LeftToKubelet picks the pods that the workers ignore, since a real kubelet runs them.
	LeftToKubelet func(*corev1.Pod) bool
	// Exec answers `kubectl exec` in place of a kubelet. Without it, pods run no commands.
	Exec http.Handler
	// Ballast is the operator's binary. By default it lies beside the running program.
	Ballast      string
	OperatorArgs []string
	// OperatorEnv holds further variables, as NAME=value.
	OperatorEnv []string
	// WrapKubernetes sees the operator's requests to the API server.
	WrapKubernetes Middleware
	// WrapBackend sees the operator's requests to the backend.
	WrapBackend Middleware
	// Progress is told of slow steps.
	Progress io.Writer
}

func (o Options) withDefaults() (Options, error) {
	if runtime.GOOS != "linux" {
		return o, fmt.Errorf("the sandbox does not run on %s: use a Linux machine or virtual machine", runtime.GOOS)
	}
	o.NoOperator = o.NoOperator || o.RealPods
	o.Workers = cmp.Or(o.Workers, DefaultWorkers)
	if o.Workers < 1 || o.Workers > worker.MaxWorkers {
		return o, fmt.Errorf("%d workers asked for: give 1 to %d", o.Workers, worker.MaxWorkers)
	}
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	if o.Ballast == "" {
		self, err := os.Executable()
		if err != nil {
			return o, fmt.Errorf("find this program: %w", err)
		}
		o.Ballast = filepath.Join(filepath.Dir(self), "ballast")
	}
	if _, err := os.Stat(o.Ballast); err != nil && !o.NoOperator {
		return o, fmt.Errorf("find the operator (`make build` puts it beside the sandbox): %w", err)
	}
	var err error
	o.Dir, err = filepath.Abs(o.Dir)
	return o, err
}

// operatorWait is one of the operator's flags that the sandbox shortens.
type operatorWait struct {
	key, flag string
	value     time.Duration
}

// timing is Options.Timing, split between the backend and the operator.
type timing struct {
	backend       backend.Timing
	operatorFlags []string
}

func parseTiming(list string) (timing, error) {
	waits := []operatorWait{
		{"settle", "--settle-time", 300 * time.Millisecond},
		{"lapse", "--drain-lapse", 12 * time.Second},
		{"uptime", "--min-uptime", 300 * time.Millisecond},
		{"retry", "--retry-interval", time.Second},
		{"idle", "--idle-poll-interval", 2 * time.Second},
		{"baseline", "--baseline-pause", 10 * time.Millisecond},
	}
	var backendItems []string
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		key, value, _ := strings.Cut(item, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		i := slices.IndexFunc(waits, func(w operatorWait) bool { return w.key == key })
		if key == "taskretry" { // The backend's own name for it is taken by the operator's.
			item = "retry=" + value
		}
		if i < 0 {
			backendItems = append(backendItems, item)
			continue
		}
		var err error
		if waits[i].value, err = time.ParseDuration(strings.TrimSpace(value)); err != nil || waits[i].value <= 0 {
			return timing{}, fmt.Errorf("timing %s: %q is not a duration above zero: write it like 500ms or 2s", key, value)
		}
	}
	steps, err := backend.ParseTiming(strings.Join(backendItems, ","))
	if err != nil {
		return timing{}, fmt.Errorf("%w (further keys: settle, lapse, uptime, idle, baseline, taskretry)", err)
	}
	t := timing{backend: steps}
	for _, w := range waits {
		t.operatorFlags = append(t.operatorFlags, w.flag+"="+w.value.String())
	}
	return t, nil
}
