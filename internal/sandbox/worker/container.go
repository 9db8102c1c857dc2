package worker

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

const (
	kernelPoll = 10 * time.Millisecond
	// slowestKernelPoll is for a program that has run for long, and so is pausing.
	slowestKernelPoll = 250 * time.Millisecond
	crashBackoff      = time.Second
	messageLines      = 20
	messageBytes      = 2048

	exitStartError = 128
	exitKilled     = 137
)

// container runs a process only if its command is `ballast` or `sbctl`. Any other just counts as running.
type container struct {
	spec corev1.Container
	dir  string
	// hostMounts maps each hostPath mount's path to a folder of the worker.
	hostMounts map[string]string
	state      corev1.ContainerState
	restarts   int32
	notBefore  time.Time
	child      Program
	stopping   bool
}

// reallyRuns is true of the control plane's command line, and of Ballast's own program unless all that it does is wait.
func reallyRuns(spec corev1.Container) bool {
	return runsCommandLine(spec) || len(spec.Command) > 0 && path.Base(spec.Command[0]) == "ballast" && !slices.Contains(spec.Args, "pause")
}

func (c *container) log() string { return filepath.Join(c.dir, c.spec.Name+".log") }

func (c *container) terminationLog() string { return filepath.Join(c.dir, c.spec.Name+".termination") }

// lastWords are the termination message, or else the end of the log.
func (c *container) lastWords() string {
	return cmp.Or(process.Tail(c.terminationLog(), messageLines), process.Tail(c.log(), messageLines))
}

func (c *container) wantsStart(policy corev1.RestartPolicy) bool {
	ended := c.state.Terminated
	if ended == nil {
		return c.state.Running == nil
	}
	return policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && ended.ExitCode != 0
}

// start returns the process, if there is one to supervise.
func (c *container) start(launch func(process.Spec) (Program, error), w *worker, pod *corev1.Pod) Program {
	if c.state.Terminated != nil {
		c.restarts++
	}
	c.state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now()}}
	if !reallyRuns(c.spec) {
		return nil
	}
	err := os.MkdirAll(c.dir, 0o700)
	if err == nil {
		env := append(c.env(pod, w.ip), "PATH="+w.programs())
		c.child, err = launch(process.Spec{Args: c.args(), Env: env, Log: c.log()})
	}
	if err != nil {
		c.end(exitStartError, err.Error())
	}
	return c.child
}

func (c *container) stop(grace time.Duration) {
	switch {
	case c.child == nil && c.state.Running != nil:
		c.end(0, "")
	case c.child != nil && !c.stopping:
		c.stopping = true
		go c.child.Stop(grace)
	}
}

func (c *container) kill() {
	if c.child != nil {
		c.child.Kill()
	}
	if c.state.Running != nil {
		c.end(exitKilled, "")
	}
}

func (c *container) end(code int, message string) {
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	c.state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: int32(code), Reason: reason, Message: message[max(0, len(message)-messageBytes):], //nolint:gosec // An exit code fits.
		StartedAt: c.state.Running.StartedAt, FinishedAt: now(),
	}}
	c.child, c.stopping, c.notBefore = nil, false, time.Now().Add(crashBackoff)
}

// supervise records a process's end. Until then, if the process can see the worker's files, it has
// the kernel answer what the process writes there; the last answer comes before the end is known.
func (f *Fleet) supervise(w *worker, pod client.ObjectKey, c *container, child Program) {
	started := time.Now()
	for exited := false; len(c.hostMounts) > 0 && !exited; {
		select {
		case <-child.Done():
			exited = true
		case <-time.After(min(max(kernelPoll, time.Since(started)/10), slowestKernelPoll)):
		}
		f.report(w.kernel.Sync())
	}
	code := child.ExitCode()
	w.mu.Lock()
	if c.child == child {
		c.end(code, c.lastWords())
	}
	w.mu.Unlock()
	f.wake(pod)
}
