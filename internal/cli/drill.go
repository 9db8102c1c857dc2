package cli

import "github.com/spf13/cobra"

func (p *plugin) drillCommand() *cobra.Command { return &cobra.Command{Use: "drill"} }
