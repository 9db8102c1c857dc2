package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/nbd"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

// startStandIns starts the backend, the CSI driver, the workers and the NBD server.
func (s *Sandbox) startStandIns(ctx context.Context) error {
	mgr, err := manager.New(s.Config, manager.Options{
		Scheme: s.Client.Scheme(), Logger: s.log, Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return fmt.Errorf("create the stand-ins' manager: %w", err)
	}
	s.S3 = s.options.S3
	err = s.Assemble(ctx, mgr, Parts{
		Dir:     s.state(""),
		Backend: backend.Config{Timing: s.timing.backend},
		Workers: worker.Config{
			Count: s.options.Workers, Launch: s.launch, Kube: s.kube, LeftToKubelet: s.options.LeftToKubelet, Exec: s.options.Exec,
		},
		Serve: func(handler http.Handler) (string, error) { return s.serve(handler, nil) },
	})
	if err != nil {
		return err
	}
	s.onStop(s.Workers.Close)
	s.background("workers and CSI driver", mgr.Start)
	if !mgr.GetCache().WaitForCacheSync(ctx) {
		return fmt.Errorf("wait for the stand-ins' cache: %w", ctx.Err())
	}
	s.background("backend", s.Backend.Run)
	return s.serveNBD()
}

// launch runs a container as a process of the operator's binary.
func (s *Sandbox) launch(spec process.Spec) (worker.Program, error) {
	spec.Path = s.options.Ballast
	child, err := process.Start(spec)
	if err != nil {
		return nil, err
	}
	return child, nil
}

func (s *Sandbox) serveNBD() error {
	listener, err := local.Listen()
	if err != nil {
		return err
	}
	s.NBD = "nbd://" + listener.Addr().String()
	s.background("NBD server", func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		server := nbd.Server{Open: func(export string) (nbd.Device, error) { return s.openExport(ctx, export) }}
		return server.Serve(listener)
	})
	return nil
}

func (s *Sandbox) openExport(ctx context.Context, export string) (nbd.Device, error) {
	namespace, name, found := strings.Cut(export, "/")
	if !found {
		return nil, fmt.Errorf("the export %q is not <namespace>/<pvc>", export)
	}
	device, err := s.OpenVolume(ctx, client.ObjectKey{Namespace: namespace, Name: name})
	if err != nil {
		return nil, err
	}
	return device, nil
}
