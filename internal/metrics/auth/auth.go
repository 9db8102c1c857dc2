// Package auth admits to /metrics only those whom Kubernetes allows to get that URL.
// controller-runtime's own filter would link in most of k8s.io/apiserver, and every guard and Job
// runs this binary.
package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

const (
	reviewTimeout = 10 * time.Second
	// reviewsPerSecond keeps a flood of scrapes from reaching the API server.
	reviewsPerSecond = 10
	// verdictLifetime is how long a review's verdict is reused, and so how long a revoked token still works.
	verdictLifetime = time.Minute
	// knownLifetime is how long a caller counts as known after it was last admitted.
	knownLifetime = time.Hour
	cacheSize     = 1024
)

// Filter is a metrics server's FilterProvider.
func Filter(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = reviewsPerSecond, 2*reviewsPerSecond
	forKnown, knownErr := kubernetes.NewForConfigAndClient(config, httpClient)
	forUnknown, unknownErr := kubernetes.NewForConfigAndClient(config, httpClient)
	if err := errors.Join(knownErr, unknownErr); err != nil {
		return nil, err
	}
	reviewer := newReviewer(forKnown, forUnknown)
	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			status, err := reviewer.check(r)
			if err != nil {
				log.Error(err, "Cannot review a request for metrics")
			}
			if status != http.StatusOK {
				http.Error(w, http.StatusText(status), status)
				return
			}
			next.ServeHTTP(w, r)
		}), nil
	}, nil
}

// reviewer caches the API server's verdicts. Callers that it has admitted before have a cache and a
// rate limit of their own, so junk tokens can neither evict them nor use up their reviews.
type reviewer struct {
	forKnown, forUnknown kubernetes.Interface
	// admitted holds the time of each caller's last good review. rejected holds the invalid tokens.
	admitted, rejected *cache.LRUExpireCache
}

func newReviewer(forKnown, forUnknown kubernetes.Interface) *reviewer {
	return &reviewer{
		forKnown: forKnown, forUnknown: forUnknown,
		admitted: cache.NewLRUExpireCache(cacheSize), rejected: cache.NewLRUExpireCache(cacheSize),
	}
}

// check returns the HTTP status that a request deserves.
func (v *reviewer) check(r *http.Request) (int, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", token, r.Method, r.URL.Path))
	if _, rejected := v.rejected.Get(key); rejected {
		return http.StatusUnauthorized, nil
	}
	api := v.forUnknown
	if reviewedAt, known := v.admitted.Get(key); known {
		if time.Since(reviewedAt.(time.Time)) < verdictLifetime {
			return http.StatusOK, nil
		}
		api = v.forKnown
	}
	status, err := review(r, token, api)
	switch status {
	case http.StatusOK:
		v.admitted.Add(key, time.Now(), knownLifetime)
	case http.StatusUnauthorized:
		v.admitted.Remove(key)
		v.rejected.Add(key, nil, verdictLifetime)
	case http.StatusForbidden:
		v.admitted.Remove(key) // The refusal is not cached, so that a new RoleBinding works at once.
	}
	return status, err
}

// review asks the API server whose token this is, and whether they may make the request.
func review(r *http.Request, token string, api kubernetes.Interface) (int, error) {
	ctx, cancel := context.WithTimeout(r.Context(), reviewTimeout)
	defer cancel()
	identity, err := api.AuthenticationV1().TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable, err
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := identity.Status.User
	question := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: r.URL.Path, Verb: strings.ToLower(r.Method)},
	}
	for key, values := range user.Extra {
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	access, err := api.AuthorizationV1().
		SubjectAccessReviews().
		Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable, err
	}
	if !access.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
