package simplyblock

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithTLSOnTheTokenIsNeverSentOverHTTP(t *testing.T) {
	for variable, value := range map[string]string{"SB_TLS_SERVE": "1", "SB_TLS_CONNECT": "anonymous"} {
		env := map[string]string{variable: value, "SIMPLYBLOCK_WEBAPI_BASE_URL": "http://127.0.0.1:5000"}
		var config Config
		require.NoError(t, config.ReadEnv(func(key string) string { return env[key] }))
		_, err := config.endpoint()
		require.ErrorContains(t, err, "clear text", variable)

		config.BaseURL = ""
		endpoint, err := config.endpoint()
		require.NoError(t, err)
		assert.Equal(t, "https://simplyblock-webappapi:5000", endpoint, variable)
	}
}

func TestOnlyAServerOfPlainHTTPIsTrustedWithAPlainConnection(t *testing.T) {
	confirm := func(server *httptest.Server) error {
		defer server.Close()
		address := server.Listener.Addr().String()
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		require.NoError(t, err)
		return confirmPlainHTTP(t.Context(), conn, address, time.Minute)
	}
	require.NoError(t, confirm(httptest.NewServer(http.NotFoundHandler())))
	require.ErrorContains(t, confirm(httptest.NewTLSServer(http.NotFoundHandler())), "tls.enabled")
	// The real control plane hangs up on a request that is no TLS handshake.
	hangUp := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	require.ErrorContains(t, confirm(httptest.NewServer(hangUp)), "tls.enabled")
}
