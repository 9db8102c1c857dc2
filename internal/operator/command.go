// Package operator assembles the operator from its flags, controllers and webhooks.
package operator

import (
	"flag"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// gcPercent lets the heap grow less between collections than Go would. In a large cluster most of it is the cache, which only stays.
const gcPercent = 75

// Command returns the command that runs the operator.
func Command() *cobra.Command {
	var o Options
	var logging zap.Options
	command := &cobra.Command{
		Use:           "ballast",
		Short:         "Run simplyblock storage on Kubernetes, and keep its maintenance safe",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			logger := zap.New(zap.UseFlagOptions(&logging))
			ctrl.SetLogger(logger)
			klog.SetLogger(logger)
			if err := o.complete(command.Flags(), os.Getenv); err != nil {
				return err
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			return run(command.Context(), &o)
		},
	}
	o.bind(command.Flags(), os.Getenv)
	standard := flag.NewFlagSet("", flag.ContinueOnError)
	logging.BindFlags(standard)
	config.RegisterFlags(standard)
	command.Flags().AddGoFlagSet(standard)
	return command
}
