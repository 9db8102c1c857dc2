// Package probe measures a storage node's write latency with fio, on a volume kept for that purpose.
package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/agent/paths"
)

const (
	baselineSamples = 5
	sampleRuntime   = 30 * time.Second
)

type options struct {
	baseline       bool
	pause          time.Duration
	terminationLog string
}

// Command returns `ballast probe`.
func Command() *cobra.Command {
	const short = "Measure the write latency of a benchmark volume, overwriting its content"
	var o options
	command := &cobra.Command{
		Use:          "probe",
		Short:        short,
		Long:         short + ".\n\nVMIG_SUBSYSTEM_NQN and VMIG_CONNECTIONS name the volume and one path; see `ballast paths validate --help`.",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	command.Flags().BoolVar(&o.baseline, "baseline", false, "take five samples, and average the middle three")
	command.Flags().DurationVar(&o.pause, "pause", 15*time.Second, "pause between the samples of a baseline")
	command.Flags().StringVar(&o.terminationLog, "termination-log", "/dev/termination-log", "file that gets the result, as JSON")
	return command
}

func (o options) run(ctx context.Context, out io.Writer) error {
	result, err := o.measure(ctx,
		func(use func(device string) error) error { return paths.WithDevice(ctx, os.Getenv, out, use) },
		func(device string) (Result, error) { return runFio(ctx, "fio", device, sampleRuntime) })
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "p50 %s, p99 %s\n", time.Duration(result.P50), time.Duration(result.P99))
	message, err := json.Marshal(result)
	if err == nil {
		err = os.WriteFile(o.terminationLog, message, 0o600)
	}
	if err != nil {
		return fmt.Errorf("write the termination message: %w", err)
	}
	return nil
}

// measure takes one sample, or the trimmed mean of several for a baseline. It finds the device again for each sample:
// after a pause, its name may belong to another volume.
func (o options) measure(
	ctx context.Context, withDevice func(use func(device string) error) error, sample func(device string) (Result, error),
) (Result, error) {
	var samples []Result
	for {
		var result Result
		err := withDevice(func(device string) (err error) {
			result, err = sample(device)
			return err
		})
		if err != nil || !o.baseline {
			return result, err
		}
		samples = append(samples, result)
		if len(samples) == baselineSamples {
			return trimmedMean(samples), nil
		}
		select {
		case <-ctx.Done():
			return Result{}, ctx.Err()
		case <-time.After(o.pause):
		}
	}
}
