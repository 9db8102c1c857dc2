// Command ballast-sandbox runs a whole storage cluster on one machine.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/ballast-storage/ballast/internal/sandbox/cli"
	"github.com/ballast-storage/ballast/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	command := cli.Command()
	command.Version = version.String()
	err := command.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
