package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/controller"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/freeze"
	"github.com/ballast-storage/ballast/internal/metrics"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/requester"
	"github.com/ballast-storage/ballast/internal/requester/cause"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/simplyblock/sbctl"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/webhook"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
)

// leaseName is also that of simplyblock's operator, so that the two never run together.
const leaseName = "283b3903.simplyblock.io"

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=simplyblock,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=events,verbs=create;patch

// run serves the operator until ctx ends.
func run(ctx context.Context, o *Options) error {
	keeper := &cert.Keeper{Namespace: o.namespace}
	manager, err := newManager(o, keeper)
	if err != nil {
		return err
	}
	if err := errors.Join(
		o.SetupWithManager(ctx, manager, ctrlmetrics.Registry),
		o.serving.runKeeper(manager, keeper),
		manager.AddHealthzCheck("ping", healthz.Ping),
		manager.AddReadyzCheck("webhooks", manager.GetWebhookServer().StartedChecker()),
		manager.AddReadyzCheck("cache", func(r *http.Request) error {
			if !manager.GetCache().WaitForCacheSync(r.Context()) {
				return errors.New("the cache has not been filled yet")
			}
			return nil
		}),
	); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	return manager.Start(ctx)
}

// SetupWithManager adds the controllers, the metrics and the webhooks to a manager that was made from ManagerOptions.
func (o *Options) SetupWithManager(ctx context.Context, manager ctrl.Manager, registry prometheus.Registerer) error {
	o.backend.Report, o.backend.Transport = metrics.CountCall, o.Transport
	o.backend.CommandLine = sbctl.Pods{Writer: manager.GetClient(), Live: manager.GetAPIReader(), Namespace: o.namespace}
	o.timing.Call = o.backend.Timeout
	backend, err := simplyblock.New(o.backend)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(strings.ToLower(backend.Endpoint()), "https:") {
		manager.GetLogger().Info("The control plane is reached without TLS, so the admin token travels in clear text. "+
			"Set tls.enabled in simplyblock's chart and in Ballast's", "url", backend.Endpoint())
	}
	cached, err := deps.NewClient(manager)
	if err != nil {
		return err
	}
	notary := &requester.Notary{Client: cached, Namespace: o.namespace}
	if err := manager.Add(notary); err != nil {
		return err
	}
	env := deps.Env{
		Client:      cause.Client{Client: cached, Notary: notary},
		Notary:      notary,
		Live:        kinds.LiveReader{Reader: manager.GetAPIReader()},
		Events:      status.Events{Recorder: manager.GetEventRecorder("ballast")},
		Observer:    observer.New(ctx, backend, deps.Witness{Cache: cached}, o.timing.IdlePoll),
		Timing:      o.timing,
		Namespace:   o.namespace,
		PullSecrets: o.imagePullSecrets(),
		LatencyP99:  o.percentile == "p99",
	}
	options := o.controllerOptions(registry)
	options.Store = backupindex.Store{
		Secrets: env.Live, Endpoint: o.s3Endpoint, Transport: cmp.Or(o.S3Transport, http.DefaultTransport), Timeout: o.timing.Call,
	}
	if options.Exec = o.Exec; o.Exec == nil {
		if options.Exec, err = freeze.Through(manager.GetConfig()); err != nil {
			return err
		}
	}
	local := client.Options{HTTPClient: manager.GetHTTPClient(), Mapper: manager.GetRESTMapper()}
	if options.Machines, err = machineClient(o.machinesKubeconfig, manager.GetConfig(), local); err != nil {
		return err
	}
	return errors.Join(
		controller.SetupWithManager(ctx, manager, env, backend, options),
		metrics.SetupWithManager(manager, registry),
		webhook.SetupWithManager(manager, env, o.serviceAccount),
	)
}

// Scheme returns the kinds that the operator knows.
func Scheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

func newManager(o *Options, keeper *cert.Keeper) (ctrl.Manager, error) {
	scheme, schemeErr := Scheme()
	metrics, metricsErr := o.serving.metricsOptions()
	webhooks, webhooksErr := o.serving.webhookServer(keeper)
	if err := errors.Join(schemeErr, metricsErr, webhooksErr); err != nil {
		return nil, err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the Kubernetes API: %w", err)
	}
	settings := o.ManagerOptions(scheme)
	settings.Metrics, settings.WebhookServer, settings.HealthProbeBindAddress = metrics, webhooks, o.probeAddress
	return ctrl.NewManager(config, settings)
}

// ManagerOptions returns the settings of the cache, the client and the leader election.
func (o *Options) ManagerOptions(scheme *runtime.Scheme) ctrl.Options {
	return ctrl.Options{
		Scheme: scheme,
		Cache:  cacheOptions(),
		// A cache would need the permission to list Secrets everywhere.
		Client:                        client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		LeaderElection:                o.leaderElect,
		LeaderElectionID:              leaseName,
		LeaderElectionNamespace:       o.namespace,
		LeaderElectionReleaseOnCancel: true,
	}
}

func (o *Options) controllerOptions(registry prometheus.Registerer) controller.Options {
	c := controller.Options{
		AgentImage: o.agentImage, ProbeImage: cmp.Or(o.latency.image, o.agentImage), BaselinePause: o.latency.pause,
		MaxBackups: o.maxBackups, PlaneTLS: o.planeTLS, PrometheusTransport: o.Transport, Metrics: registry,
	}
	if o.checkEndpoints {
		c.Resolver = net.DefaultResolver
	}
	return c
}
