package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/sandbox"
)

const (
	backgroundFlag = "background"
	defaultVolumes = 8
)

type upFlags struct {
	sandbox.Options
	example    bool
	volumes    int
	background bool
}

// startupMessage is what the background process tells `up`.
type startupMessage struct {
	Progress, Error string
	Ready           bool
}

func upCommand(dir *string) *cobra.Command {
	var up upFlags
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a sandbox in the background, and return when it is ready",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			up.Dir = *dir
			if err := up.check(cmd); err != nil {
				return err
			}
			if up.background {
				return serve(cmd.Context(), up)
			}
			if err := startInBackground(cmd); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "The sandbox is up. To use it:\n  eval \"$(%s env --dir %s)\"\n", os.Args[0], quote(*dir))
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&up.Workers, "workers", sandbox.DefaultWorkers, "how many workers to start")
	flags.BoolVar(&up.example, "example", false, "also create a storage cluster on all workers but the last, a pool, and PVCs with pods")
	flags.IntVar(&up.volumes, "volumes", defaultVolumes, "how many PVCs --example creates")
	flags.BoolVar(&up.NoOperator, "no-operator", false, "leave out the operator and its webhooks")
	flags.StringVar(&up.Timing, "timing", "", "how long steps take, as in shutdown=1s,restart=2s,sync=1s,migration=1s")
	flags.StringArrayVar(&up.OperatorArgs, "operator-arg", nil, "a further argument for the operator; may be repeated")
	flags.BoolVar(&up.background, backgroundFlag, false, "be the background process")
	flags.Lookup(backgroundFlag).Hidden = true
	return cmd
}

func (up upFlags) check(cmd *cobra.Command) error {
	switch {
	case up.Dir == "":
		return errors.New("--dir is empty: name a folder")
	case up.Workers < 1:
		return fmt.Errorf("--workers is %d: give 1 or more", up.Workers)
	case up.volumes < 0:
		return fmt.Errorf("--volumes is %d: give 0 or more", up.volumes)
	case cmd.Flags().Changed("volumes") && !up.example:
		return errors.New("--volumes counts the example's PVCs: add --example")
	case up.example && up.NoOperator:
		return errors.New("--example needs an operator to build the cluster: drop --no-operator")
	case up.example && up.Workers < sandbox.MinExampleWorkers:
		return fmt.Errorf("--example needs three storage workers and a spare: give --workers %d or more", sandbox.MinExampleWorkers)
	}
	return nil
}

// startInBackground runs this command line again in a session of its own, and follows its start.
func startInBackground(cmd *cobra.Command) error {
	self, selfErr := os.Executable()
	messages, theirEnd, pipeErr := os.Pipe()
	if err := errors.Join(selfErr, pipeErr); err != nil {
		return fmt.Errorf("prepare the background process: %w", err)
	}
	defer func() { _ = messages.Close() }()
	child := exec.Command(self, append(os.Args[1:], "--"+backgroundFlag)...) //nolint:gosec,noctx // It is this program, and outlives it.
	child.ExtraFiles = []*os.File{theirEnd}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(child.Start(), theirEnd.Close()); err != nil {
		return fmt.Errorf("start the background process: %w", err)
	}
	outcome := make(chan error, 1)
	go func() { outcome <- follow(messages, cmd.ErrOrStderr()) }()
	var err error
	select {
	case err = <-outcome:
	case <-cmd.Context().Done():
		err = errors.Join(errors.New("interrupted"), child.Process.Signal(syscall.SIGTERM))
	}
	if err != nil {
		_ = child.Wait() // Nothing is left running once it has ended, and err says why it did.
	}
	return err
}

func follow(messages io.Reader, progress io.Writer) error {
	decoder := json.NewDecoder(messages)
	for {
		var message startupMessage
		switch err := decoder.Decode(&message); {
		case err != nil:
			return fmt.Errorf("the background process ended before it was ready: %w", err)
		case message.Error != "":
			return errors.New(message.Error)
		case message.Ready:
			return nil
		}
		_, _ = io.WriteString(progress, message.Progress)
	}
}
