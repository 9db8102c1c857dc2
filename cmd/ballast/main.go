// Command ballast is the operator. Its subcommands are what its pods run.
package main

import (
	"fmt"
	"os"

	_ "golang.org/x/crypto/x509roots/fallback"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/agent/canary"
	"github.com/ballast-storage/ballast/internal/agent/guard"
	"github.com/ballast-storage/ballast/internal/agent/paths"
	"github.com/ballast-storage/ballast/internal/agent/pause"
	"github.com/ballast-storage/ballast/internal/agent/probe"
	"github.com/ballast-storage/ballast/internal/operator"
	"github.com/ballast-storage/ballast/internal/version"
)

func main() {
	command := operator.Command()
	command.Version = version.String()
	command.AddCommand(canary.Command(canary.Open), guard.Command(), paths.Command(os.Getenv), pause.Command(), probe.Command())
	command.AddCommand(operator.UninstallCommand())
	if err := command.ExecuteContext(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "ballast:", err)
		os.Exit(1)
	}
}
