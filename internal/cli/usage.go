package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/cli/kube"
)

const helpWidth = 80

// shortUsage keeps kubectl's two dozen flags out of each command's help, as kubectl does.
func shortUsage(template string) string {
	return strings.NewReplacer("Global Flags:\n{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}",
		`See "kubectl ballast options" for the flags that all commands take.`, ".HasAvailableLocalFlags",
		"and .HasParent .HasAvailableLocalFlags", ".LocalFlags.FlagUsages",
		fmt.Sprintf(".LocalFlags.FlagUsagesWrapped %d", helpWidth)).Replace(template)
}

func optionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List the flags that all commands take",
		Args:  between(0, 0),
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprint(command.OutOrStdout(), command.Root().PersistentFlags().FlagUsages())
		},
	}
}

// group returns a command that only holds others. Unlike cobra's, it fails on a mistyped one, so
// that a pipeline cannot take the help for a verdict.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, command := range commands {
		names = append(names, command.Name())
	}
	parent := &cobra.Command{
		Use: name, Short: short,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("%s needs one of: %s", name, strings.Join(names, ", "))
			}
			return kube.Unknown(name+" command", args[0], names)
		},
	}
	parent.AddCommand(commands...)
	return parent
}

// many is the upper bound of a command that takes any number of arguments.
const many = 256

func between(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; write: %s", command.UseLine())
		case len(args) > most:
			return fmt.Errorf("%q is one argument too many; write: %s", args[most], command.UseLine())
		}
		return nil
	}
}
