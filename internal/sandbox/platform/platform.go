// Package platform joins the simulated control plane to the sandbox's Kubernetes.
package platform

import (
	"context"
	"crypto/subtle"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

// Config sets up a Platform.
type Config struct {
	// Client must not read from a cache.
	Client client.Client
	// AdminToken and the tokens of the user AdminAccount may do everything.
	AdminToken, AdminAccount string
	// Alive reports whether a worker is running.
	Alive func(worker string) bool
	// SPDKLost is told of each SPDK pod that someone other than the control plane deletes.
	SPDKLost func(podName string)
}

// Platform is a backend.Platform.
type Platform struct {
	Config
	cached client.Reader
	log    logr.Logger
	// agent returns a client that Kubernetes takes for the storage-node pods of a namespace.
	agent func(namespace string) (client.Client, error)
	// spdkPods holds the UID of each running SPDK pod, by namespace and name.
	spdkPods sync.Map
}

var _ backend.Platform = (*Platform)(nil)

// New returns a Platform that works once mgr's cache has synced.
func New(ctx context.Context, mgr manager.Manager, cfg Config) (*Platform, error) {
	p := &Platform{Config: cfg, cached: mgr.GetCache(), log: mgr.GetLogger().WithName("platform")}
	p.agent = func(namespace string) (client.Client, error) {
		config := rest.CopyConfig(mgr.GetConfig())
		config.Impersonate = rest.ImpersonationConfig{
			UserName: "system:serviceaccount:" + namespace + ":" + agentAccount, Groups: []string{"system:masters"},
		}
		return client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	}
	// Agent must not have to wait for a watch to start.
	for _, kind := range []client.Object{&corev1.Node{}, &corev1.Service{}, &discoveryv1.EndpointSlice{}} {
		if _, err := mgr.GetCache().GetInformer(ctx, kind); err != nil {
			return nil, fmt.Errorf("watch %T: %w", kind, err)
		}
	}
	pods, err := mgr.GetCache().GetInformer(ctx, &corev1.Pod{})
	if err == nil {
		_, err = pods.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: p.podUpdated, DeleteFunc: p.podDeleted})
	}
	if err != nil {
		return nil, fmt.Errorf("watch pods: %w", err)
	}
	return p, nil
}

// IsAdmin reviews a service account's token on every call, as the control plane does.
func (p *Platform) IsAdmin(ctx context.Context, token string) bool {
	if subtle.ConstantTimeCompare([]byte(token), []byte(p.AdminToken)) == 1 {
		return true
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	return p.Client.Create(ctx, review) == nil && review.Status.Authenticated && review.Status.User.Username == p.AdminAccount
}

func (p *Platform) podUpdated(_, object any) {
	if pod, ok := object.(*corev1.Pod); ok && pod.DeletionTimestamp != nil {
		p.podDeleted(pod)
	}
}

func (p *Platform) podDeleted(object any) {
	if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	pod, ok := object.(*corev1.Pod)
	if ok && p.spdkPods.CompareAndDelete(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, pod.UID) {
		p.SPDKLost(pod.Name)
	}
}
