package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/metrics"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/webhook"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
)

// leaseName is also that of simplyblock's operator, so that the two never run together.
const leaseName = "283b3903.simplyblock.io"

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=simplyblock,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=events,verbs=create;patch

func run(ctx context.Context, o options) error {
	o.backend.Report = metrics.CountCall
	backend, err := simplyblock.New(o.backend)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(strings.ToLower(backend.Endpoint()), "https:") {
		ctrl.Log.Info("The control plane is reached without TLS, so the admin token travels in clear text. "+
			"Set tls.enabled in simplyblock's chart and in Ballast's", "url", backend.Endpoint())
	}
	keeper := &cert.Keeper{Namespace: o.namespace}
	manager, err := newManager(o, keeper)
	if err != nil {
		return err
	}
	cached, err := deps.NewClient(manager)
	if err != nil {
		return err
	}
	env := deps.Env{
		Client:     cached,
		Live:       manager.GetAPIReader(),
		Events:     status.Events{Recorder: manager.GetEventRecorder("ballast")},
		Observer:   observer.New(ctx, backend, o.timing.IdlePoll),
		Timing:     o.timing,
		Namespace:  o.namespace,
		LatencyP99: o.percentile == "p99",
	}
	if err := errors.Join(
		metrics.SetupWithManager(manager),
		controller.SetupWithManager(ctx, manager, env, backend, o.controllerOptions()),
		webhook.SetupWithManager(manager, env, o.serviceAccount),
		o.serving.runKeeper(manager, keeper),
		manager.AddHealthzCheck("ping", healthz.Ping),
		manager.AddReadyzCheck("webhooks", manager.GetWebhookServer().StartedChecker()),
	); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	return manager.Start(ctx)
}

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

func newManager(o options, keeper *cert.Keeper) (ctrl.Manager, error) {
	scheme, schemeErr := newScheme()
	metrics, metricsErr := o.serving.metricsOptions()
	webhooks, webhooksErr := o.serving.webhookServer(keeper)
	if err := errors.Join(schemeErr, metricsErr, webhooksErr); err != nil {
		return nil, err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the Kubernetes API: %w", err)
	}
	return ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme,
		Cache:  cacheOptions(),
		// A cache would need the right to list Secrets everywhere.
		Client:                        client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		Metrics:                       metrics,
		HealthProbeBindAddress:        o.probeAddress,
		WebhookServer:                 webhooks,
		LeaderElection:                o.leaderElect,
		LeaderElectionID:              leaseName,
		LeaderElectionNamespace:       o.namespace,
		LeaderElectionReleaseOnCancel: true,
	})
}

func (o options) controllerOptions() controller.Options {
	c := controller.Options{
		AgentImage: o.agentImage, ProbeImage: cmp.Or(o.latency.image, o.agentImage), BaselinePause: o.latency.pause,
		MaxBackups: o.maxBackups, PlaneTLS: o.planeTLS,
	}
	if o.checkEndpoints {
		c.Resolver = net.DefaultResolver
	}
	return c
}
