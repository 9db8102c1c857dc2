package cli

import "github.com/spf13/cobra"

func (p *plugin) dashboardCommand() *cobra.Command { return &cobra.Command{Use: "dashboard"} }
