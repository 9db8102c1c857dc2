// Package paths gives a worker the paths that a volume has gained, and takes abandoned ones away.
// It speaks to the kernel through sysfs and nvme-fabrics, so the image needs no nvme-cli.
package paths

import (
	"context"

	"github.com/spf13/cobra"
)

const environmentHelp = `The environment configures it:

  VMIG_SUBSYSTEM_NQN         the subsystem that migrates
  VMIG_CONNECTIONS           its target paths, as in a VolumeMigration's status.connections
  VMIG_SYS_ROOT              the host's /sys, writable (default /host/sys)
  VMIG_DEV_ROOT              the host's /dev (default /host/dev)
  VMIG_VALIDATE_ATTEMPTS     how often to try (default 3)
  VMIG_VALIDATE_RETRY_DELAY  how long each try waits for the paths (default 2s)
  VMIG_CONTINUED             true once the copy runs: a path may be serving, and none is dropped`

// Command returns `ballast paths`. Its exit code is the verdict.
func Command(getenv func(string) string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "paths",
		Short: "Manage this host's NVMe paths to simplyblock volumes",
	}
	cmd.AddCommand(
		subcommand(getenv, "validate", "Connect the target paths and check that they are ready for the cutover", agent.validate),
		subcommand(getenv, "release", "Disconnect the target paths that are not serving", agent.release),
		eachSubsystem(getenv, "connect",
			"Connect whichever of the given paths are missing, and check that all of them can carry I/O", agent.confirm),
		eachSubsystem(getenv, "preconnect", "Connect the given paths for a pod that the CSI driver can find none for", agent.preconnect))
	return cmd
}

func subcommand(getenv func(string) string, name, short string, run func(agent, context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use:          name,
		Short:        short,
		Long:         short + ".\n\n" + environmentHelp,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := configFrom(getenv)
			if err != nil {
				return err
			}
			host := linuxHost{sysRoot: cfg.sysRoot, devRoot: cfg.devRoot}
			return run(agent{config: cfg, host: host, out: cmd.OutOrStdout()}, cmd.Context())
		},
	}
}
