package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

var flagHeader = []string{"Flag", "Default", "Meaning"}

func pluginPage(root *cobra.Command) *page {
	p := newPage("Plugin reference")
	p.block("%s", prose(root.Long))
	p.block("[The guide](../plugin.md) has the exit codes, and the rights that each command needs.")

	commands := leaves(root)
	var index [][]string
	for _, command := range commands {
		index = append(index, []string{link(nameOf(command)), prose(command.Short)})
	}
	p.table([]string{"Command", "Purpose"}, index)

	// kubectl's own flags are left to its manual. Some of their defaults also differ by user.
	kubectl := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	genericclioptions.NewConfigFlags(true).AddFlags(kubectl)
	p.block("## Flags of all commands")
	p.block("Besides kubectl's own, such as `--namespace` and `--context`:")
	p.table(flagHeader, flagRows(root.PersistentFlags(), func(flag *pflag.Flag) bool { return kubectl.Lookup(flag.Name) == nil }))

	shared := sharedFlags(commands)
	p.block("## Flags of several commands")
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		rows = append(rows, shared[name])
	}
	p.table(flagHeader, rows)

	for _, command := range commands {
		describeCommand(p, command, shared)
	}
	return p
}

func describeCommand(p *page, command *cobra.Command, shared map[string][]string) {
	p.block("## %s", nameOf(command))
	p.block("%s", code(strings.TrimSuffix(command.UseLine(), " [flags]")))
	if command.Long != "" {
		p.block("%s", prose(command.Long))
	} else {
		p.block("%s.", prose(command.Short))
	}
	var also []string
	p.table(flagHeader, flagRows(command.LocalFlags(), func(flag *pflag.Flag) bool {
		isShared := slices.Equal(shared[flag.Name], flagRow(flag))
		if isShared {
			also = append(also, code("--"+flag.Name))
		}
		return !isShared
	}))
	if len(also) > 0 {
		p.block("[Shared flags](#flags-of-several-commands): %s.", strings.Join(also, ", "))
	}
	if command.Example != "" {
		p.block("```sh\n%s\n```", strings.ReplaceAll(strings.TrimSpace(command.Example), "\n  ", "\n"))
	}
}

// leaves returns the commands that do something other than hold commands.
func leaves(parent *cobra.Command) (found []*cobra.Command) {
	for _, command := range parent.Commands() {
		switch {
		case command.HasAvailableSubCommands():
			found = append(found, leaves(command)...)
		case command.IsAvailableCommand():
			found = append(found, command)
		}
	}
	return found
}

func nameOf(command *cobra.Command) string {
	return strings.TrimPrefix(command.CommandPath(), command.Root().CommandPath()+" ")
}

// sharedFlags returns, by name, the commonest row of each flag that several commands have alike.
func sharedFlags(commands []*cobra.Command) map[string][]string {
	const several = 3
	shared, uses, most := map[string][]string{}, map[string]int{}, map[string]int{}
	for _, command := range commands {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			row := flagRow(flag)
			key := strings.Join(row, "|")
			if uses[key]++; !flag.Hidden && uses[key] >= several && uses[key] > most[flag.Name] {
				shared[flag.Name], most[flag.Name] = row, uses[key]
			}
		})
	}
	return shared
}

func flagRows(flags *pflag.FlagSet, keep func(*pflag.Flag) bool) (rows [][]string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && keep(flag) {
			rows = append(rows, flagRow(flag))
		}
	})
	return rows
}

func flagRow(flag *pflag.Flag) []string {
	value, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	preset := flag.DefValue
	if slices.Contains([]string{"false", "0", "0s", "[]"}, preset) {
		preset = ""
	}
	return []string{code(name), code(preset), prose(usage)}
}
