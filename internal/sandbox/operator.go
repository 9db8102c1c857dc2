package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

var (
	errNoOperator      = errors.New("this sandbox was started without the operator")
	errOperatorStopped = errors.New("the operator is stopped")
)

// operator is the production binary, over all its runs.
type operator struct {
	spec     process.Spec
	readyURL string

	mu sync.Mutex
	// child is nil while the operator is stopped on purpose.
	child  *process.Process
	closed bool
	// crashes are the ends that nobody asked for.
	crashes error
}

// StopOperator kills the operator with SIGKILL, and returns once it is dead.
func (s *Sandbox) StopOperator() error { return s.changeOperator((*operator).kill) }

// StartOperator starts a stopped operator. It does not wait for it to be ready, so that a
// Middleware may call it; WaitForOperator does.
func (s *Sandbox) StartOperator() error { return s.changeOperator((*operator).start) }

// KillOperator is StopOperator and StartOperator in one step.
func (s *Sandbox) KillOperator() error { return s.changeOperator((*operator).kill, (*operator).start) }

// StartRival runs a second operator that also believes itself the leader, as after a partition.
// It shares the first one's log, and gets no webhook calls. The caller kills it.
func (s *Sandbox) StartRival() (*process.Process, error) {
	if s.operator == nil {
		return nil, errNoOperator
	}
	webhooks, err := s.reserveAddress()
	if err != nil {
		return nil, err
	}
	spec := s.operator.spec
	spec.Args = append(slices.Clone(spec.Args), "--health-probe-bind-address=0", "--webhook-bind-address="+webhooks)
	return process.Start(spec)
}

// ReadOperatorLog returns all that the operator has logged.
func (s *Sandbox) ReadOperatorLog() string {
	content, _ := os.ReadFile(filepath.Join(s.Dir, OperatorLog)) // There is none without an operator.
	return string(content)
}

// OperatorPID returns the operator's process id, or 0 while it is stopped.
func (s *Sandbox) OperatorPID() int {
	if s.operator == nil {
		return 0
	}
	if child := s.operator.current(); child != nil {
		return child.PID()
	}
	return 0
}

func (s *Sandbox) changeOperator(changes ...func(*operator) error) error {
	if s.operator == nil {
		return errNoOperator
	}
	s.operator.mu.Lock()
	defer s.operator.mu.Unlock()
	for _, change := range changes {
		if err := change(s.operator); err != nil {
			return err
		}
	}
	return nil
}

// WaitForOperator waits until the operator is ready, through any kills on the way.
func (s *Sandbox) WaitForOperator(ctx context.Context) error {
	if s.operator == nil {
		return errNoOperator
	}
	for {
		child := s.operator.current()
		if child == nil {
			return errOperatorStopped
		}
		if err := child.Await(ctx, s.operator.ready); err == nil || child == s.operator.current() {
			return err
		}
	}
}

// OperatorCrashes describes each time that the operator ended by itself. It is nil if there was none.
func (s *Sandbox) OperatorCrashes() error {
	if s.operator == nil {
		return nil
	}
	s.operator.mu.Lock()
	defer s.operator.mu.Unlock()
	s.operator.noteCrash()
	return s.operator.crashes
}

func (o *operator) current() *process.Process {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.child
}

func (o *operator) noteCrash() {
	if o.child != nil && o.child.Exited() {
		o.crashes = errors.Join(o.crashes, o.child.Failure())
		o.child = nil
	}
}

func (o *operator) kill() error {
	if o.noteCrash(); o.child != nil {
		o.child.Kill()
		o.child = nil
	}
	return nil
}

// start does nothing once the sandbox is stopping, when a Middleware may still ask for it.
func (o *operator) start() (err error) {
	if o.noteCrash(); o.child == nil && !o.closed {
		o.child, err = process.Start(o.spec)
	}
	return err
}

func (o *operator) close() error {
	o.closed = true
	return o.kill()
}

func (o *operator) ready(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, o.readyURL, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", o.readyURL, response.Status)
	}
	return nil
}
