package auth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// apiServer knows the token "good", and lets it get /metrics while *allowed.
func apiServer(allowed *bool) *fake.Clientset {
	api := fake.NewClientset()
	api.PrependReactor("create", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		obj := action.(clienttesting.CreateAction).GetObject()
		switch review := obj.(type) {
		case *authenticationv1.TokenReview:
			review.Status.Authenticated = review.Spec.Token == "good"
		case *authorizationv1.SubjectAccessReview:
			review.Status.Allowed = *allowed && review.Spec.NonResourceAttributes.Path == "/metrics"
		}
		return true, obj, nil
	})
	return api
}

func TestJunkTokensDoNotCompeteWithAKnownScraper(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		allowed := true
		forKnown, forUnknown := apiServer(&allowed), apiServer(&allowed)
		reviewer := newReviewer(forKnown, forUnknown)
		get := func(path, token string) int {
			request := httptest.NewRequest(http.MethodGet, path, http.NoBody)
			request.Header.Set("Authorization", "Bearer "+token)
			status, err := reviewer.check(request)
			require.NoError(t, err)
			return status
		}
		require.Equal(t, http.StatusOK, get("/metrics", "good"))
		require.Equal(t, http.StatusForbidden, get("/other", "good"))
		for i := range cacheSize + 1 {
			require.Equal(t, http.StatusUnauthorized, get("/metrics", fmt.Sprint("junk", i)))
		}
		forUnknown.ClearActions()

		assert.Equal(t, http.StatusUnauthorized, get("/metrics", fmt.Sprint("junk", cacheSize)))
		assert.Equal(t, http.StatusOK, get("/metrics", "good"))
		assert.Empty(t, forKnown.Actions(), "a fresh verdict was not reused")

		<-time.After(verdictLifetime)
		allowed = false
		assert.Equal(t, http.StatusForbidden, get("/metrics", "good"), "a revoked permission outlived its verdict")
		assert.Empty(t, forUnknown.Actions())
	})
}
