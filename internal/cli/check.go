package cli

import "github.com/spf13/cobra"

func (p *plugin) checkCommand() *cobra.Command { return &cobra.Command{Use: "check"} }
