// Command kubectl-ballast is the plugin `kubectl ballast`.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/ballast-storage/ballast/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	code := cli.Run(ctx, cli.Command(), os.Args)
	stop()
	os.Exit(code)
}
