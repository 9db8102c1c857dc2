// Package cert issues and renews the webhooks' certificate where nothing else does.
package cert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=secrets,verbs=get;create;update
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=simplyblock-operator-mutating-webhook-configuration,verbs=get;update
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,resourceNames=simplyblock-operator-validating-webhook-configuration,verbs=get;update

// The names are those that simplyblock's operator uses.
const (
	Secret     = "webhook-server-cert"
	Service    = "simplyblock-operator-webhook-service"
	Mutating   = "simplyblock-operator-mutating-webhook-configuration"
	Validating = "simplyblock-operator-validating-webhook-configuration"
)

const (
	syncInterval  = 15 * time.Second
	retryInterval = time.Second
)

var errNoCertificate = errors.New("the webhooks have no certificate yet")

// Keeper runs in every replica. They share one Secret, and serve from memory, so that none waits
// for a kubelet to refresh a volume.
type Keeper struct {
	// Client must not read from a cache, which would need the permission to list Secrets.
	Client    client.Client
	Namespace string
	Clock     clock.PassiveClock

	serving atomic.Pointer[tls.Certificate]
}

// NeedLeaderElection is false, since every replica answers webhooks.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start calls Sync until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	for retry := retryInterval; ; {
		pause := syncInterval
		if err := k.Sync(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot keep the webhooks' certificate; trying again")
			pause, retry = retry, min(2*retry, syncInterval)
		} else {
			retry = retryInterval
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// Certificate is a tls.Config's GetCertificate.
func (k *Keeper) Certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := k.serving.Load(); serving != nil {
		return serving, nil
	}
	return nil, errNoCertificate
}

// Ready is a readiness check.
func (k *Keeper) Ready(*http.Request) error {
	_, err := k.Certificate(nil)
	return err
}

// Sync renews the certificate if that is due, has the API server trust it, and serves it.
func (k *Keeper) Sync(ctx context.Context) error {
	host, now := Service+"."+k.Namespace+".svc", k.Clock.Now()
	stored, err := k.ensure(ctx, host, now)
	if err != nil {
		return err
	}
	changed, err := k.publish(ctx, stored.authorities)
	if err != nil {
		return err
	}
	// API servers take a moment to learn of a new authority, so the old certificate serves once more.
	if old := k.serving.Load(); changed && old != nil && stored.trusts(old, host, now) {
		return nil
	}
	pair, err := stored.pair()
	if err == nil {
		k.serving.Store(pair)
	}
	return err
}

func (k *Keeper) ensure(ctx context.Context, host string, now time.Time) (bundle, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: Secret}}
	err := k.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	missing := apierrors.IsNotFound(err)
	if err != nil && !missing {
		return bundle{}, fmt.Errorf("reading Secret %s: %w", Secret, err)
	}
	stored := bundleOf(secret)
	if stored.fresh(host, now) {
		return stored, nil
	}
	if stored, err = stored.renewed(host, now); err != nil {
		return bundle{}, err
	}
	secret.Data = stored.data()
	if missing {
		err = k.Client.Create(ctx, secret)
	} else {
		err = k.Client.Update(ctx, secret)
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		return k.ensure(ctx, host, now) // Another replica was first.
	}
	if err != nil {
		return bundle{}, fmt.Errorf("writing Secret %s: %w", Secret, err)
	}
	log.FromContext(ctx).Info("Issued the webhooks' certificate", "secret", Secret)
	return stored, nil
}

// publish puts the authorities into both webhook configurations, and reports whether one lacked them.
func (k *Keeper) publish(ctx context.Context, authorities []byte) (changed bool, err error) {
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: Mutating}}
	validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: Validating}}
	for _, configuration := range []client.Object{mutating, validating} {
		if err := k.Client.Get(ctx, client.ObjectKeyFromObject(configuration), configuration); client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading %s: %w", configuration.GetName(), err)
		}
	}
	stale := map[client.Object]bool{}
	trust := func(configuration client.Object, webhook *admissionv1.WebhookClientConfig) {
		if !bytes.Equal(webhook.CABundle, authorities) {
			webhook.CABundle, stale[configuration] = authorities, true
		}
	}
	for i := range mutating.Webhooks {
		trust(mutating, &mutating.Webhooks[i].ClientConfig)
	}
	for i := range validating.Webhooks {
		trust(validating, &validating.Webhooks[i].ClientConfig)
	}
	for _, configuration := range []client.Object{mutating, validating} {
		if !stale[configuration] {
			continue
		}
		if err := k.Client.Update(ctx, configuration); err != nil {
			return false, fmt.Errorf("writing the CA bundle of %s: %w", configuration.GetName(), err)
		}
	}
	return len(stale) > 0, nil
}
