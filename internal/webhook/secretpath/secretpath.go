// Package secretpath lets a webhook tell the API server from any other pod that can reach its port. By default the API server shows
// no credentials to webhooks. So the operator adds a random segment to the path in the webhook's configuration, which tenants cannot
// read, and answers only there.
package secretpath

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=simplyblock-operator-mutating-webhook-configuration,verbs=list;watch;update
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,resourceNames=simplyblock-operator-validating-webhook-configuration,verbs=list;watch;update

// Webhook is one entry of Ballast's webhook configurations.
type Webhook struct {
	// Name is the entry's. Path is what precedes the secret.
	Name, Path string
	Handler    http.Handler
}

// Keeper serves webhooks below their secrets, and gives a secret to each entry that lacks one. It runs in every replica.
type Keeper struct {
	// Client reads from the cache.
	Client   client.Client
	Webhooks []Webhook
}

// SetupWithManager registers the webhooks, the controller and a readiness check.
func (k *Keeper) SetupWithManager(manager ctrl.Manager) error {
	for _, webhook := range k.Webhooks {
		manager.GetWebhookServer().Register(webhook.Path+"/", k.authenticated(webhook.Handler))
	}
	both := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: "webhooks"}}}
	})
	return errors.Join(
		manager.AddReadyzCheck("webhook-paths", k.ready),
		ctrl.NewControllerManagedBy(manager).Named("webhook-paths").
			WithOptions(controller.Options{
				NeedLeaderElection: new(false),
				// No drain is heard of until the paths are written, so the pause between tries must stay short.
				RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, 10*time.Second),
			}).
			Watches(&admissionv1.MutatingWebhookConfiguration{}, both).
			Watches(&admissionv1.ValidatingWebhookConfiguration{}, both).
			Complete(k),
	)
}

// Reconcile writes the secrets that are missing. The optimistic lock decides between replicas.
func (k *Keeper) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	configurations, err := k.read(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	for _, c := range configurations {
		if !k.addSecrets(c) {
			continue
		}
		if err := k.Client.Update(ctx, c.object); err != nil {
			return status.Result(0, client.IgnoreNotFound(err))
		}
		log.FromContext(ctx).Info("Gave the webhooks secret paths", "configuration", c.object.GetName())
	}
	return reconcile.Result{}, nil
}

func (k *Keeper) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		configurations, _ := k.read(r.Context()) // With none, nobody is let in.
		for _, c := range configurations {
			for _, target := range c.targets {
				if subtle.ConstantTimeCompare([]byte(pathOf(target)), []byte(r.URL.Path)) == 1 {
					next.ServeHTTP(w, r)
					return
				}
			}
		}
		http.NotFound(w, r)
	})
}

func (k *Keeper) ready(r *http.Request) error {
	configurations, err := k.read(r.Context())
	if err == nil && slices.ContainsFunc(configurations, k.addSecrets) {
		return errors.New("a webhook has no secret path yet")
	}
	return err
}

// configuration is a copy of a webhook configuration. targets point into it, by the names of its entries.
type configuration struct {
	object  client.Object
	targets map[string]*admissionv1.WebhookClientConfig
}

// read returns both configurations. One that is not installed has no entries.
func (k *Keeper) read(ctx context.Context) ([]configuration, error) {
	var mutating admissionv1.MutatingWebhookConfiguration
	var validating admissionv1.ValidatingWebhookConfiguration
	if err := errors.Join(
		client.IgnoreNotFound(k.Client.Get(ctx, client.ObjectKey{Name: cert.Mutating}, &mutating)),
		client.IgnoreNotFound(k.Client.Get(ctx, client.ObjectKey{Name: cert.Validating}, &validating)),
	); err != nil {
		return nil, fmt.Errorf("reading the webhook configurations: %w", err)
	}
	both := []configuration{
		{&mutating, map[string]*admissionv1.WebhookClientConfig{}},
		{&validating, map[string]*admissionv1.WebhookClientConfig{}},
	}
	for i, entry := range mutating.Webhooks {
		both[0].targets[entry.Name] = &mutating.Webhooks[i].ClientConfig
	}
	for i, entry := range validating.Webhooks {
		both[1].targets[entry.Name] = &validating.Webhooks[i].ClientConfig
	}
	return both, nil
}

// addSecrets changes the copy, and reports whether anything was missing. An entry is known by its name, or else by its
// path, as in the configurations of simplyblock's operator.
func (k *Keeper) addSecrets(c configuration) (changed bool) {
	for name, target := range c.targets {
		for _, webhook := range k.Webhooks {
			path := pathOf(target)
			secret, below := strings.CutPrefix(path, webhook.Path+"/")
			if (name == webhook.Name || path == webhook.Path) && (!below || secret == "") {
				setPath(target, webhook.Path+"/"+strings.ToLower(rand.Text())) // The API server takes no capitals in a Service's path.
				changed = true
			}
		}
	}
	return changed
}

func pathOf(target *admissionv1.WebhookClientConfig) string {
	if target.Service != nil {
		return ptr.Deref(target.Service.Path, "")
	}
	return urlOf(target).Path
}

func setPath(target *admissionv1.WebhookClientConfig, path string) {
	if target.Service != nil {
		target.Service.Path = &path
		return
	}
	address := urlOf(target)
	address.Path = path
	target.URL = new(address.String())
}

func urlOf(target *admissionv1.WebhookClientConfig) *url.URL {
	address, _ := url.Parse(ptr.Deref(target.URL, "")) // The API server has checked it.
	return cmp.Or(address, &url.URL{})
}
