// Package operator assembles the operator from its flags, controllers and webhooks.
package operator

import (
	"flag"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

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
