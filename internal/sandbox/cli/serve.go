package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/ballast-storage/ballast/internal/sandbox"
)

// startupPipe is the descriptor on which `up` listens.
const startupPipe = 3

// starter is the `up` that waits for this process. Messages are lost if it has gone.
type starter struct{ pipe *os.File }

func (s starter) send(message startupMessage) { _ = json.NewEncoder(s.pipe).Encode(message) }

func (s starter) Write(progress []byte) (int, error) {
	s.send(startupMessage{Progress: string(progress)})
	return len(progress), nil
}

// serve is the background process. It runs the sandbox until a signal ends ctx.
func serve(ctx context.Context, up upFlags) error {
	syscall.CloseOnExec(startupPipe)
	parent := starter{pipe: os.NewFile(startupPipe, "startup")}
	up.Progress = parent
	err := runSandbox(ctx, up, func() { parent.send(startupMessage{Ready: true}) })
	if errors.Is(err, sandbox.ErrRunning) {
		err = fmt.Errorf("%w: stop it with `down`, or choose another --dir", err)
	}
	if err != nil {
		parent.send(startupMessage{Error: err.Error()})
	}
	return err
}

func runSandbox(ctx context.Context, up upFlags, ready func()) error {
	box, err := sandbox.Start(ctx, up.Options)
	if err != nil {
		return err
	}
	defer box.Stop()
	if err := logCrashes(box.Dir); err != nil {
		return err
	}
	if up.example {
		_, _ = fmt.Fprintln(up.Progress, "Building the example cluster.")
		if _, err := box.CreateExample(ctx, sandbox.Example{Volumes: up.volumes}); err != nil {
			return fmt.Errorf("build the example (the logs are in %s): %w", box.Dir, err)
		}
	}
	stopControl, err := serveControl(ctx, box)
	if err != nil {
		return err
	}
	defer stopControl()
	ready()
	<-ctx.Done()
	return nil
}

// logCrashes gives a panic somewhere to go, since this process has no terminal.
func logCrashes(dir string) error {
	log, err := os.OpenFile(filepath.Join(dir, sandbox.Log), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return fmt.Errorf("open the sandbox's log: %w", err)
	}
	defer func() { _ = log.Close() }()
	return debug.SetCrashOutput(log, debug.CrashOptions{})
}
