package worker

import (
	"context"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

// command is a container that runs inside the sandbox's own process.
type command struct {
	cancel   context.CancelFunc
	done     chan struct{}
	exitCode int
}

func runsCommandLine(spec corev1.Container) bool {
	return slices.Equal(spec.Command, []string{"sbctl"})
}

// launchCommand passes a container's arguments to the backend.
func (f *Fleet) launchCommand(spec process.Spec) (Program, error) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &command{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		defer cancel()
		if err := f.Backend.Command(ctx, spec.Args); err != nil {
			c.exitCode = 1
			f.report(os.WriteFile(spec.Log, []byte(err.Error()+"\n"), 0o600))
		}
	}()
	return c, nil
}

func (c *command) Done() <-chan struct{} { return c.done }
func (c *command) Kill()                 { c.cancel() }
func (c *command) Stop(time.Duration)    { c.cancel() }

func (c *command) ExitCode() int {
	<-c.done
	return c.exitCode
}
