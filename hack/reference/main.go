// Command reference writes the manual's pages on the plugin's commands and on the operator's flags.
// The page on the API comes from crd-ref-docs, with the configuration and the template in this folder.
package main

import (
	"bytes"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/ballast-storage/ballast/internal/cli"
	"github.com/ballast-storage/ballast/internal/operator"
)

const (
	generated   = "<!-- Written by `make generate`. Do not edit. -->\n\n"
	pluginIntro = "# Plugin reference\n\nEvery command takes the options of `kubectl ballast`, " +
		"and kubectl's own, such as `--namespace` and `--context`.\n\n"
	operatorIntro = "# Operator reference\n\nSet the operator's flags with the chart's `extraArgs`.\n\n"
)

func main() {
	output := flag.String("output", "", "the folder to write plugin.md and operator.md to")
	flag.Parse()

	// Some of the operator's defaults come from the environment, which must not reach the page.
	os.Clearenv()
	operatorCommand := operator.Command()
	operatorCommand.AddCommand(operator.UninstallCommand())

	err := errors.Join(
		writePage(filepath.Join(*output, "plugin.md"), pluginIntro, withoutKubectlFlags(cli.Command())),
		writePage(filepath.Join(*output, "operator.md"), operatorIntro, operatorCommand),
	)
	if err != nil {
		log.Fatal(err)
	}
}

// withoutKubectlFlags hides the flags that kubectl's manual describes.
func withoutKubectlFlags(root *cobra.Command) *cobra.Command {
	kubectl := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	genericclioptions.NewConfigFlags(true).AddFlags(kubectl)
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = flag.Hidden || kubectl.Lookup(flag.Name) != nil
	})
	return root
}

func writePage(path, intro string, root *cobra.Command) error {
	page := bytes.NewBufferString(generated + intro)
	if err := describe(page, root); err != nil {
		return err
	}
	return os.WriteFile(path, append(bytes.TrimSpace(page.Bytes()), '\n'), 0o644)
}

// describe adds a section for the command, and for each command below it.
func describe(page *bytes.Buffer, command *cobra.Command) error {
	command.DisableAutoGenTag = true
	var section strings.Builder
	if err := doc.GenMarkdownCustom(command, &section, anchor); err != nil {
		return err
	}
	// On one page, the inherited options and the link to the parent would repeat in every section.
	text := section.String()
	if command.HasParent() {
		text, _, _ = strings.Cut(text, "### Options inherited from parent commands")
		text, _, _ = strings.Cut(text, "### SEE ALSO")
	}
	page.WriteString(strings.Replace(text, "### SEE ALSO", "### Commands", 1))

	for _, child := range command.Commands() {
		if !child.IsAvailableCommand() {
			continue
		}
		if err := describe(page, child); err != nil {
			return err
		}
	}
	return nil
}

// anchor turns cobra's link to a command's own file into a link to its section.
func anchor(file string) string {
	return "#" + strings.ReplaceAll(strings.TrimSuffix(file, ".md"), "_", "-")
}
