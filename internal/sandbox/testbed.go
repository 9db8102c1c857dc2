package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/platform"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

// OperatorUser is the name under which Kubernetes knows the operator.
const OperatorUser = "system:serviceaccount:" + Namespace + ":" + operatorAccount

// Testbed is the stand-ins for simplyblock, its CSI driver and the kubelets, around a Kubernetes API.
// A Sandbox puts them around a real one, and the simulation around one in memory.
type Testbed struct {
	// Client reads straight from the API server, and knows Ballast's kinds.
	Client client.WithWatch
	// Transport reaches BackendURL. It is the network unless it is set.
	Transport http.RoundTripper
	// S3 is where the example cluster keeps its backups. It is the embedded server unless it is set.
	S3 s3.Target
	// EmbeddedS3 serves the clusters that name no endpoint.
	EmbeddedS3 s3.Target
	// NBD is the nbd:// URL below which a Sandbox exports the volumes.
	NBD string

	Backend *backend.Backend
	// BackendURL serves the backend's REST API, where AdminToken may do everything.
	BackendURL, AdminToken string
	Workers                *worker.Fleet
}

// Parts say how to assemble a Testbed. Assemble fills in how the backend and the workers reach the rest.
type Parts struct {
	// Dir gets the volumes' and the workers' files.
	Dir     string
	Backend backend.Config
	Workers worker.Config
	// Serve makes a handler reachable, and returns its URL.
	Serve func(http.Handler) (string, error)
}

// Assemble builds the stand-ins. The caller then runs mgr and the backend, and at the end closes the workers.
func (s *Testbed) Assemble(ctx context.Context, mgr manager.Manager, parts Parts) error {
	s.AdminToken = rand.Text()
	if err := s.serveBackend(ctx, mgr, parts); err != nil {
		return err
	}
	driver, err := csi.New(mgr, Namespace, s.BackendURL, s.Transport)
	if err != nil {
		return fmt.Errorf("create the CSI driver: %w", err)
	}
	workers := parts.Workers
	workers.Dir, workers.Client, workers.Backend, workers.CSI = filepath.Join(parts.Dir, "workers"), s.Client, s.Backend, driver
	s.Workers, err = worker.NewFleet(ctx, mgr, workers)
	return err
}

func (s *Testbed) serveBackend(ctx context.Context, mgr manager.Manager, parts Parts) error {
	config, store := parts.Backend, s3.NewServer()
	config.Dir = filepath.Join(parts.Dir, "volumes")
	kubernetes, platformErr := platform.New(ctx, mgr, platform.Config{
		Client: s.Client, AdminToken: s.AdminToken, AdminAccount: OperatorUser,
		Alive:    func(name string) bool { return s.Workers.Alive(name) },
		SPDKLost: func(pod string) { s.Backend.SPDKLost(pod) },
	})
	endpoint, err := parts.Serve(store)
	if err := errors.Join(platformErr, err, os.Mkdir(config.Dir, 0o700)); err != nil {
		return err
	}
	s.EmbeddedS3 = store.At(endpoint)
	config.Platform, config.S3 = kubernetes, s.EmbeddedS3
	s.Backend = backend.New(config)
	s.BackendURL, err = parts.Serve(s.Backend.Handler())
	return err
}

// OpenVolume opens a PVC's volume. Its I/O goes through the paths of the workers that have it mounted.
func (s *Testbed) OpenVolume(ctx context.Context, pvc client.ObjectKey) (*backend.Device, error) {
	volume, err := csi.VolumeOf(ctx, s.Client, pvc)
	if err != nil {
		return nil, err
	}
	device, err := s.Backend.OpenVolume(volume.ID, s.Workers.Connected(volume.ID))
	if err != nil {
		return nil, fmt.Errorf("open the volume of PVC %s: %w", pvc, err)
	}
	return device, nil
}
