// Command kubectl-ballast is the plugin `kubectl ballast`.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/internal/cli"
	"github.com/ballast-storage/ballast/internal/version"
)

func main() {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	command := cli.Command()
	command.Version = version.String()
	code := cli.Run(ctx, command, os.Args)
	stop()
	os.Exit(code)
}
