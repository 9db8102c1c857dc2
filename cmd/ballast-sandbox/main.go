// Command ballast-sandbox runs a whole storage cluster on one machine.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/ballast-storage/ballast/internal/sandbox/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	err := cli.Command().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
