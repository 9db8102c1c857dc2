package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
)

func loadCommand(dir *string) *cobra.Command {
	var iops uint32
	command := &cobra.Command{
		Use:     "load [NAMESPACE/]PVC --iops N",
		Short:   "Put load on a volume, which raises its node's latency",
		Example: "  ballast-sandbox load data-0 --iops 10000",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("iops") {
				return errors.New("give the load with --iops; 0 ends it")
			}
			return call(cmd.Context(), *dir, http.MethodPost, "/load", []string{args[0], fmt.Sprint(iops)}, nil)
		},
	}
	command.Flags().Uint32Var(&iops, "iops", 0, "I/O operations a second; 0 ends the load")
	return command
}

// setLoad takes a PVC and its IOPS.
func setLoad(ctx context.Context, box *sandbox.Sandbox, words []string) error {
	if len(words) != 2 {
		return errors.New("give a PVC and its IOPS")
	}
	claim := client.ObjectKey{Namespace: sandbox.Namespace, Name: words[0]}
	if namespace, name, found := strings.Cut(words[0], "/"); found {
		claim = client.ObjectKey{Namespace: namespace, Name: name}
	}
	iops, numberErr := strconv.Atoi(words[1])
	volume, volumeErr := csi.VolumeOf(ctx, box.Client, claim)
	if err := errors.Join(numberErr, volumeErr); err != nil {
		return err
	}
	return box.Backend.SetLoad(volume.ID, iops)
}
