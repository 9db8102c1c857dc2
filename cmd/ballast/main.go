// Command ballast is the operator. Its subcommands are what its pods run.
package main

import (
	"fmt"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/agent/guard"
	"github.com/ballast-storage/ballast/internal/agent/paths"
	"github.com/ballast-storage/ballast/internal/agent/probe"
	"github.com/ballast-storage/ballast/internal/operator"
)

func main() {
	command := operator.Command()
	command.AddCommand(guard.Command(), paths.Command(), probe.Command())
	if err := command.ExecuteContext(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "ballast:", err)
		os.Exit(1)
	}
}
