// Package pause is what a drain gate runs.
package pause

import (
	"github.com/spf13/cobra"
)

// Command returns `ballast pause`.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:   "pause",
		Short: "Do nothing until this pod is terminated",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { <-cmd.Context().Done() },
	}
}
