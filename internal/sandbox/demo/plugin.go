package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ballast-storage/ballast/internal/sandbox"
)

// The exit codes of the plugin that the demo expects.
const (
	succeeds = 0
	blocked  = 2
)

// ballast runs `kubectl ballast` straight onto the demo's output.
func (d *demo) ballast(ctx context.Context, want int, args ...string) error {
	d.say("kubectl ballast %s\n", strings.Join(args, " "))
	defer fmt.Fprintln(d.out)
	return d.runPlugin(ctx, d.out, want, args)
}

// planOnceClear shows a plan as soon as it can go ahead. It is blocked for a moment after a worker
// is back, until the consumers have connected its paths again.
func (d *demo) planOnceClear(ctx context.Context, args ...string) error {
	args = append([]string{"plan"}, args...)
	err := sandbox.Until(ctx, func(ctx context.Context) error {
		var output strings.Builder
		if err := d.runPlugin(ctx, &output, succeeds, args); err != nil {
			return fmt.Errorf("%w:\n%s", err, &output)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.ballast(ctx, succeeds, args...)
}

// runPlugin runs the plugin that lies beside this program.
func (d *demo) runPlugin(ctx context.Context, out io.Writer, want int, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(self), "kubectl-ballast")); err != nil {
		return fmt.Errorf("find the plugin (`make build` puts it beside the sandbox): %w", err)
	}
	cmd := exec.CommandContext(ctx, filepath.Join(d.box.KubeBin, "kubectl"), append([]string{"ballast"}, args...)...)
	cmd.Env = []string{
		"KUBECONFIG=" + d.box.Kubeconfig, "KUBECACHEDIR=" + d.box.KubectlCache(), "PATH=" + filepath.Dir(self),
		"TERM=" + os.Getenv("TERM"), "NO_COLOR=" + os.Getenv("NO_COLOR"),
	}
	cmd.Stdout, cmd.Stderr = out, out
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return fmt.Errorf("run kubectl ballast: %w", err)
	}
	if code := cmd.ProcessState.ExitCode(); code != want {
		return fmt.Errorf("kubectl ballast %s exited %d instead of %d", args[0], code, want)
	}
	return nil
}

// operate runs a command that changes the storage, and tells how the writes have fared.
func (d *demo) operate(ctx context.Context, args ...string) error {
	err := d.ballast(ctx, succeeds, args...)
	load := d.load.Progress()
	d.say("%s written so far, with %d errors", size(load.BytesWritten), load.IOErrors)
	return err
}
