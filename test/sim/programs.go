package sim

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/ballast-storage/ballast/internal/agent/guard"
	"github.com/ballast-storage/ballast/internal/agent/paths"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

// containerStartTime passes between the start of a container and the first thing that it does.
const containerStartTime = 500 * time.Millisecond

// program is a container of Ballast's image that runs as a goroutine.
type program struct {
	terminate, kill context.CancelFunc
	done            chan struct{}
	exitCode        int
}

func (p *program) Done() <-chan struct{} { return p.done }

// Kill does not wait, since the worker holds a mutex meanwhile.
func (p *program) Kill() { p.kill() }

func (p *program) ExitCode() int {
	<-p.done
	return p.exitCode
}

func (p *program) Stop(grace time.Duration) {
	p.terminate()
	select {
	case <-p.done:
	case <-time.After(grace):
		p.kill()
	}
}

func (e *Env) launch(spec process.Spec) (worker.Program, error) {
	log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	life, kill := context.WithCancel(e.t.Context())
	ctx, terminate := context.WithCancel(life)
	p := &program{terminate: terminate, kill: kill, done: make(chan struct{})}
	podUID := filepath.Base(filepath.Dir(spec.Log))
	go func() {
		defer close(p.done)
		defer func() { _ = log.Close() }()
		<-time.After(containerStartTime + e.network.delay(podUID))
		if err := e.runBallast(ctx, life, spec, log); err != nil {
			fmt.Fprintln(log, "ballast:", err)
			p.exitCode = 1
		}
	}()
	return p, nil
}

// runBallast runs the real agents, but for the probe, which needs fio. ctx ends when the container is
// asked to stop, and life when it is killed.
func (e *Env) runBallast(ctx, life context.Context, spec process.Spec, out io.Writer) error {
	getenv := func(name string) string { return valueOf(spec.Env, name) }
	switch {
	case life.Err() != nil:
		return life.Err()
	case spec.Args[0] == "paths":
		command := paths.Command(getenv)
		command.SetArgs(spec.Args[1:])
		command.SetOut(out)
		command.SetErr(io.Discard)
		return command.ExecuteContext(ctx)
	case spec.Args[0] == "probe":
		return paths.WithDevice(ctx, getenv, out, func(device string) error {
			return reportLatency(device, valueOf(spec.Args, "--termination-log"))
		})
	case spec.Args[0] == "guard":
		core, err := corev1client.NewForConfig(e.network.kubeConfig(life, getenv("POD_NAME"), e.api))
		if err == nil {
			guard.Run(ctx, killablePods{core.Pods(getenv("POD_NAMESPACE")), life.Err}, getenv("POD_NAME"), out)
		}
		return err
	}
	return fmt.Errorf("the simulation cannot run %v", spec.Args)
}

// valueOf finds a name in a list of NAME=value.
func valueOf(list []string, name string) string {
	for _, entry := range slices.Backward(list) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// reportLatency writes a probe's result. A simulated device holds its own latency.
func reportLatency(device, terminationLog string) error {
	content, err := os.ReadFile(device)
	var p50, p99 int64
	if _, scanErr := fmt.Sscan(string(content), &p50, &p99); err != nil || scanErr != nil || p50 == 0 {
		return fmt.Errorf("fio: io_u error on file %s: Input/output error", filepath.Base(device))
	}
	return os.WriteFile(terminationLog, fmt.Appendf(nil, `{"p50_ns":%d,"p99_ns":%d}`, p50, p99), 0o600)
}

// killablePods ends a killed guard, which by design outlasts everything but the loss of its pod.
type killablePods struct {
	corev1client.PodInterface

	killed func() error
}

func (p killablePods) Get(ctx context.Context, name string, options metav1.GetOptions) (*corev1.Pod, error) {
	if p.killed() != nil {
		return nil, apierrors.NewNotFound(corev1.Resource("pods"), name)
	}
	return p.PodInterface.Get(ctx, name, options)
}
