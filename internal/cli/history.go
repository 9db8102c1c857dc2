package cli

import "github.com/spf13/cobra"

func (p *plugin) historyCommand() *cobra.Command { return &cobra.Command{Use: "history"} }
