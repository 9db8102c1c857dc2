// Package cli is the command line of ballast-sandbox.
package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/demo"
	"github.com/ballast-storage/ballast/internal/sandbox/kubebin"
)

// Command returns ballast-sandbox.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:          "ballast-sandbox",
		Short:        "Run Kubernetes, Ballast and a simulated simplyblock on this machine",
		SilenceUsage: true,
	}
	dir := root.PersistentFlags().String("dir", ".sandbox", "the sandbox's private folder")
	root.AddCommand(
		upCommand(dir), envCommand(dir), faultCommand(dir), loadCommand(dir), statsCommand(dir),
		downCommand(dir), demoCommand(dir), fetchCommand(),
	)
	return root
}

func envCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:     "env",
		Short:   "Print the shell exports that lead to the sandbox",
		Example: `  eval "$(ballast-sandbox env)"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var env environment
			if err := call(cmd.Context(), *dir, http.MethodGet, "/env", nil, &env); err != nil {
				return err
			}
			self, err := os.Executable()
			if err != nil {
				return fmt.Errorf("find this program: %w", err)
			}
			// The plugin lies beside this program.
			path := env.KubeBin + ":" + filepath.Dir(self) + ":" + os.Getenv("PATH")
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "export KUBECONFIG=%s\nexport PATH=%s\n"+
				"export SIMPLYBLOCK_WEBAPI_BASE_URL=%s\nexport SIMPLYBLOCK_TOKEN=%s\nexport BALLAST_NBD=%s\n",
				quote(env.Kubeconfig), quote(path), quote(env.BackendURL), quote(env.Token), quote(env.NBD))
			return err
		},
	}
}

func quote(value string) string { return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'" }

func statsCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:   "stats",
		Short: "Print what the backend has seen, as JSON",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var stats backend.Stats
			if err := call(cmd.Context(), *dir, http.MethodGet, "/stats", nil, &stats); err != nil {
				return err
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(stats)
		},
	}
}

func demoCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Move a volume, drain workers and retire a storage node under load, in a sandbox that is then removed",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !cmd.Flags().Changed("dir") {
				if *dir, err = os.MkdirTemp("", "ballast-demo-"); err != nil {
					return fmt.Errorf("create a temporary folder: %w", err)
				}
				defer func() { _ = os.Remove(*dir) }()
			}
			return demo.Run(cmd.Context(), *dir, cmd.OutOrStdout())
		},
	}
}

func fetchCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "fetch",
		Short:  "Fetch the Kubernetes programs, and print their folder",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := kubebin.Find(cmd.Context(), cmd.ErrOrStderr())
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), dir)
			}
			return err
		},
	}
}
