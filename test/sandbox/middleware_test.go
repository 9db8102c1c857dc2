package sandbox_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestMiddlewaresCanKillTheOperator(t *testing.T) {
	t.Parallel()
	var box atomic.Pointer[sandbox.Sandbox]
	killAtFirstPost := func(killed *atomic.Bool) sandbox.Middleware {
		return func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost && box.Load() != nil && killed.CompareAndSwap(false, true) {
					assert.NoError(t, box.Load().KillOperator())
					return
				}
				next.ServeHTTP(w, r)
			})
		}
	}
	var atKubernetes, atBackend atomic.Bool
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{
		WrapKubernetes: killAtFirstPost(&atKubernetes), WrapBackend: killAtFirstPost(&atBackend),
	}})
	box.Store(env.Sandbox)

	_, err := env.Sandbox.CreateExample(t.Context(), sandbox.Example{})
	require.NoError(t, err)
	assert.True(t, atKubernetes.Load())
	assert.True(t, atBackend.Load())
}
