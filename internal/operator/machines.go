package operator

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// managementTimeout keeps a management cluster that hangs from holding anything else up.
const managementTimeout = 30 * time.Second

func bindMachines(flags *pflag.FlagSet, kubeconfig *string) {
	flags.StringVar(kubeconfig, "machines-kubeconfig", "",
		"kubeconfig of Cluster API's management cluster (default: any Machines are in this cluster)")
}

// machineClient reaches Cluster API's Machines: in the management cluster if one is named, or else in this one.
func machineClient(kubeconfig string, local *rest.Config, options client.Options) (client.Client, error) {
	if kubeconfig == "" {
		return client.New(local, options)
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("--machines-kubeconfig: %w", err)
	}
	config.Timeout = managementTimeout
	return client.New(config, client.Options{})
}
