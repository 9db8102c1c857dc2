package operator

import (
	"errors"
	"log"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/operator/uninstall"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

// UninstallCommand returns `ballast uninstall`, which the chart runs before it is deleted.
func UninstallCommand() *cobra.Command {
	var u uninstall.Uninstaller
	var backend simplyblock.Config
	var machinesKubeconfig string
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Stop the operator, and remove its budgets, guards and finalizers; all data stays",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			ctrl.SetLogger(logr.Discard())
			backend.Namespace = u.Deployment.Namespace
			scheme, schemeErr := Scheme()
			config, configErr := ctrl.GetConfig()
			if err := errors.Join(schemeErr, configErr, positiveDurations(command.Flags()), backend.ReadEnv(os.Getenv)); err != nil {
				return err
			}
			if u.Backend, err = simplyblock.New(backend); err != nil {
				return err
			}
			if u.Client, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
				return err
			}
			if u.Machines, err = machineClient(machinesKubeconfig, config, client.Options{}); err != nil {
				return err
			}
			u.Log = log.New(command.OutOrStdout(), "", log.LstdFlags|log.LUTC)
			return u.Run(command.Context())
		},
	}
	flags := command.Flags()
	flags.StringVar(&u.Deployment.Namespace, "namespace", ownNamespace(), "the operator's namespace")
	flags.StringVar(&u.Deployment.Name, "deployment", "ballast", "the operator's Deployment")
	flags.DurationVar(&u.Timeout, "wait", 2*time.Minute, "how long to wait for operations and drains to end")
	bindBackend(flags, &backend)
	bindMachines(flags, &machinesKubeconfig)
	return command
}
