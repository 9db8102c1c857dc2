package cli

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/sandbox"
)

// stopGrace is how long the background process gets before SIGKILL, which its children share.
const stopGrace = 15 * time.Second

func downCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Stop everything that up started, and remove the sandbox's state",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch err := down(cmd.Context(), *dir); {
			case errors.Is(err, sandbox.ErrNoSandbox):
				cmd.Printf("Nothing to stop: %v.\n", err)
			case err != nil:
				return err
			default:
				cmd.Println("The sandbox is down.")
			}
			return nil
		},
	}
}

// down signals the holder of the folder's lock, which works even if that is starting or stuck.
func down(ctx context.Context, dir string) error {
	owner, err := sandbox.Owner(dir)
	if err != nil {
		return err
	}
	if owner > 0 {
		if err := terminate(ctx, dir, owner); err != nil {
			return fmt.Errorf("stop the sandbox's process %d: %w", owner, err)
		}
	}
	return sandbox.Remove(dir)
}

func terminate(ctx context.Context, dir string, owner int) error {
	var err error
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err = syscall.Kill(owner, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
		if err = awaitRelease(ctx, dir, owner); err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

func awaitRelease(ctx context.Context, dir string, owner int) error {
	ctx, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	return sandbox.Until(ctx, func(context.Context) error {
		if current, _ := sandbox.Owner(dir); current == owner {
			return errors.New("it is still running")
		}
		return nil
	})
}
