// Package sandbox runs a whole cluster on one machine: real Kubernetes, the production operator,
// and stand-ins for the kubelets, the CSI driver and simplyblock.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/kube"
	"github.com/ballast-storage/ballast/internal/sandbox/kubebin"
)

// Namespace holds the operator and the example's objects.
const Namespace = "simplyblock"

// Sandbox is a running cluster.
type Sandbox struct {
	Testbed

	Dir string
	// Kubeconfig is the path of an administrator's kubeconfig, and Config its content.
	Kubeconfig string
	Config     *rest.Config
	// KubeBin is the folder that holds kubectl.
	KubeBin string

	options  Options
	timing   timing
	log      logr.Logger
	kube     *kube.ControlPlane
	operator *operator
	stops    []func()
	stopOnce sync.Once
}

// Start returns once the sandbox is ready. ctx bounds only the start: the sandbox runs until Stop.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	options, optionsErr := options.withDefaults()
	timing, timingErr := parseTiming(options.Timing)
	if err := errors.Join(optionsErr, timingErr); err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: options.Dir, options: options, timing: timing}
	steps := []func(context.Context) error{
		s.openFolder, s.startKubernetes, s.install, s.startStandIns, s.launchOperator, s.startControllers,
	}
	if !options.NoOperator {
		steps = append(steps, s.WaitForOperator)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			s.Stop()
			return nil, err
		}
	}
	return s, nil
}

// Stop ends everything that Start started. The folder stays, with its logs, until Remove.
func (s *Sandbox) Stop() {
	s.stopOnce.Do(func() {
		for _, stop := range slices.Backward(s.stops) {
			stop()
		}
	})
}

func (s *Sandbox) onStop(stop func()) { s.stops = append(s.stops, stop) }

// background runs work until Stop, which waits for it.
func (s *Sandbox) background(name string, work func(context.Context) error) {
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), s.log))
	var running sync.WaitGroup
	running.Go(func() {
		if err := work(ctx); err != nil && ctx.Err() == nil {
			s.log.Error(err, "A part of the sandbox has stopped", "part", name)
		}
	})
	s.onStop(func() {
		cancel()
		running.Wait()
	})
}

// KubectlCache is a folder for KUBECACHEDIR that is removed with the sandbox.
func (s *Sandbox) KubectlCache() string { return s.state("kubectl-cache") }

func (s *Sandbox) state(name string) string { return filepath.Join(s.Dir, stateDir, name) }

func (s *Sandbox) openFolder(context.Context) error {
	lock, err := claimFolder(s.Dir)
	if err != nil {
		return err
	}
	s.onStop(func() { _ = lock.Close() })
	log, err := os.OpenFile(filepath.Join(s.Dir, Log), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("open the sandbox's log: %w", err)
	}
	s.onStop(func() { _ = log.Close() })
	s.log = logr.FromSlogHandler(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	silenceGlobalLogger()
	return nil
}

// Without a global logger controller-runtime prints a stack trace. Each sandbox has its own log.
var silenceGlobalLogger = sync.OnceFunc(func() { ctrllog.SetLogger(logr.FromSlogHandler(slog.DiscardHandler)) })

func (s *Sandbox) startKubernetes(ctx context.Context) (err error) {
	if s.KubeBin, err = kubebin.Find(ctx, s.options.Progress); err != nil {
		return err
	}
	if s.kube, err = kube.Start(ctx, s.state(""), s.KubeBin, s.options.RealPods); err != nil {
		return err
	}
	s.onStop(s.kube.Stop)
	s.Config, s.Kubeconfig = s.kube.Config, filepath.Join(s.Dir, kubeconfigFile)

	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return fmt.Errorf("register the kinds: %w", err)
	}
	if s.Client, err = client.NewWithWatch(s.Config, client.Options{Scheme: scheme}); err != nil {
		return fmt.Errorf("create a Kubernetes client: %w", err)
	}
	return s.kube.WriteKubeconfig(s.Kubeconfig, s.Config.Host, s.Config.BearerToken)
}
