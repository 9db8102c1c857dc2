// Package process runs the sandbox's child programs, which never outlive their parent.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Spec describes a child.
type Spec struct {
	Path string
	Args []string
	// Env is the whole environment: nothing is inherited.
	Env []string
	// Log is the file to which both output streams are appended.
	Log string
}

// Process is a started child.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Start runs a child in a process group of its own, so that Ctrl-C reaches only the parent.
func Start(spec Spec) (*Process, error) {
	log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the log of %s: %w", spec.Path, err)
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(spec.Path, spec.Args...) //nolint:noctx // Stop and Kill end it.
	// A program built with the race detector would otherwise idle for a second before it exits.
	cmd.Env = append([]string{"GORACE=atexit_sleep_ms=0"}, spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = tiedToParent()
	p := &Process{cmd: cmd, log: spec.Log, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel sends Pdeathsig when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ExitCode tells the outcome.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Path, err)
	}
	return p, nil
}

// PID returns the child's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the child has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether the child has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// ExitCode waits for the child, and returns its exit code as a shell would show it.
func (p *Process) ExitCode() int {
	<-p.done
	const signalBase = 128
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalBase + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// Failure waits for the child, and describes its end with the last lines of its log.
func (p *Process) Failure() error {
	const lines = 15
	return fmt.Errorf("%s exited with code %d:\n%s", filepath.Base(p.cmd.Path), p.ExitCode(), Tail(p.log, lines))
}

// Kill sends SIGKILL and waits for the child to end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the child has ended already.
	<-p.done
}

// Stop sends SIGTERM, then SIGKILL after the grace period, and waits for the child to end.
func (p *Process) Stop(grace time.Duration) {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It fails only if the child has ended already.
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
	}
}

// Tail returns the last lines of a log, or nothing if it cannot be read.
func Tail(log string, lines int) string {
	content, err := os.ReadFile(log)
	if err != nil {
		return ""
	}
	all := strings.Split(strings.TrimRight(string(content), "\n"), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
