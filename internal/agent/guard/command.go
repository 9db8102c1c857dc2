package guard

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
)

// Command returns `ballast guard`. The end of its context is the request to terminate.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:   "guard",
		Short: "Hold this pod's termination until its worker is safe to lose",
		Long: "Hold this pod's termination until its worker is safe to lose.\n\nPOD_NAMESPACE and POD_NAME name the " +
			"Node Manager pod that it runs in.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			namespace, name := os.Getenv("POD_NAMESPACE"), os.Getenv("POD_NAME")
			if namespace == "" || name == "" {
				return errors.New(
					"POD_NAMESPACE and POD_NAME must name the guard's pod; set spec.nodeManagerFeatures.nodeGuard, and the operator runs it")
			}
			// A kubelet that restarts signals again, and a second signal would end the program.
			context.AfterFunc(cmd.Context(), func() { signal.Ignore(syscall.SIGTERM) })
			g := guard{
				name: name, connect: func() (pods, error) { return connect(namespace) },
				log: log.New(cmd.OutOrStdout(), "", log.LstdFlags|log.LUTC),
			}
			g.run(cmd.Context())
			return nil
		},
	}
}

func connect(namespace string) (pods, error) {
	cfg, err := config.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoCredentials, err)
	}
	core, err := corev1client.NewForConfig(cfg)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoCredentials, err)
	}
	return core.Pods(namespace), nil
}
