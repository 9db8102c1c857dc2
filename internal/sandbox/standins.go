package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/nbd"
	"github.com/ballast-storage/ballast/internal/sandbox/platform"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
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
	if err := s.serveBackend(ctx, mgr); err != nil {
		return err
	}
	driver, err := csi.New(mgr, Namespace, s.BackendURL)
	if err != nil {
		return fmt.Errorf("create the CSI driver: %w", err)
	}
	s.Workers, err = worker.NewFleet(ctx, mgr, worker.Config{
		Count: s.options.Workers, Dir: s.state("workers"), Ballast: s.options.Ballast, Kube: s.kube,
		TLS: s.kube.PKI.ServerConfig(tls.RequireAndVerifyClientCert), Client: s.Client, Backend: s.Backend, CSI: driver,
		LeftToKubelet: s.options.LeftToKubelet,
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

func (s *Sandbox) serveBackend(ctx context.Context, mgr manager.Manager) error {
	world, err := platform.New(ctx, mgr, platform.Config{
		Client: s.Client, AdminToken: s.AdminToken, AdminAccount: "system:serviceaccount:" + Namespace + ":" + operatorAccount,
		Alive:    func(name string) bool { return s.Workers.Alive(name) },
		SPDKLost: func(pod string) { s.Backend.SPDKLost(pod) },
	})
	if err := errors.Join(err, os.Mkdir(s.state("volumes"), 0o700)); err != nil {
		return err
	}
	store := s3.NewServer()
	endpoint, err := s.serve(store, nil)
	if err != nil {
		return err
	}
	s.Backend = backend.New(backend.Config{
		Dir: s.state("volumes"), Timing: s.timing.backend, Platform: world, Clock: s.options.Clock, S3: store.At(endpoint),
	})
	s.BackendURL, err = s.serve(s.Backend.Handler(), nil)
	return err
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
	volume, err := csi.VolumeOf(ctx, s.Client, client.ObjectKey{Namespace: namespace, Name: name})
	if err != nil {
		return nil, err
	}
	device, err := s.Backend.OpenVolume(volume.ID, s.Workers.Connected(volume.ID))
	if err != nil {
		return nil, fmt.Errorf("open the volume of PVC %s: %w", export, err)
	}
	return device, nil
}
