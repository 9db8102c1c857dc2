package simplyblock_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

func serve(t *testing.T, config simplyblock.Config, handler http.HandlerFunc) *simplyblock.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.BaseURL = server.URL
	if config.TokenFile == "" {
		config.Token = "token"
	}
	client, err := simplyblock.New(config)
	require.NoError(t, err)
	return client
}

func answering(t *testing.T, status int, body string) *simplyblock.Client {
	t.Helper()
	return serve(t, simplyblock.Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func TestTheTokenIsReadAnewForEveryCall(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	seen := make(chan string, 1)
	client := serve(
		t,
		simplyblock.Config{TokenFile: file},
		func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header.Get("Authorization") },
	)
	require.ErrorContains(t, client.Ready(t.Context()), "SIMPLYBLOCK_TOKEN")
	for _, token := range []string{"first", "rotated"} {
		require.NoError(t, os.WriteFile(file, []byte(token+"\n"), 0o600))
		require.NoError(t, client.Ready(t.Context()))
		assert.Equal(t, "Bearer "+token, <-seen)
	}
}

func TestErrorsAreToldApart(t *testing.T) {
	type kinds struct{ refused, bare, notFound, unsupported bool }
	for name, tc := range map[string]struct {
		status int
		body   string
		want   kinds
	}{
		"a bare 500":        {500, "Internal Server Error", kinds{refused: true, bare: true}},
		"a 500 with reason": {500, `{"detail": "boom"}`, kinds{refused: true}},
		"a missing object":  {404, `{"detail": "'LVol x not found'"}`, kinds{refused: true, notFound: true}},
		"a missing route":   {404, `{"detail": "Not Found"}`, kinds{refused: true, unsupported: true}},
		"a proxy's 404":     {404, "<html>", kinds{refused: true}},
		"a proxy's timeout": {504, "", kinds{}},
		"a redirect":        {307, "", kinds{refused: true}},
		"a list cut short":  {200, `[{"id":"a"}`, kinds{}},
		"two lists":         {200, `[] []`, kinds{}},
		"a null list":       {200, "null", kinds{}},
		"half a reply":      {200, `[{"id": `, kinds{}},
	} {
		_, err := answering(t, tc.status, tc.body).Nodes(t.Context(), "c")
		require.Error(t, err, name)
		got := kinds{simplyblock.IsRefused(err), simplyblock.IsBare(err), simplyblock.IsNotFound(err), simplyblock.IsUnsupported(err)}
		assert.Equal(t, tc.want, got, name)
	}
}

func TestValidationErrorsDoNotEchoCredentials(t *testing.T) {
	_, err := answering(
		t,
		422,
		`{"detail": [{"loc": ["body", "max_subsys"], "msg": "Field required", "input": {"secret_access_key": "hunter2"}}]}`,
	).
		CreateCluster(t.Context(), simplyblock.NewCluster{})
	require.ErrorContains(t, err, "max_subsys: Field required")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestRepliesAreBoundedInSizeAndTime(t *testing.T) {
	endless := serve(t, simplyblock.Config{}, func(w http.ResponseWriter, _ *http.Request) {
		for range 65 {
			_, _ = w.Write(bytes.Repeat([]byte(" "), 1<<20))
		}
	})
	require.ErrorContains(t, endless.Ready(t.Context()), "exceeds 64 MiB")

	silent := serve(t, simplyblock.Config{Timeout: time.Millisecond}, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	err := silent.Ready(t.Context())
	require.ErrorContains(t, err, "did not answer")
	assert.False(t, simplyblock.IsRefused(err), "it may yet take effect")
}

func TestRequestsAvoidTheBackendsTraps(t *testing.T) {
	seen := make(chan string, 1)
	client := serve(t, simplyblock.Config{}, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- r.RequestURI + " " + string(body)
	})
	ctx := t.Context()

	_, _ = client.CreateCluster(ctx, simplyblock.NewCluster{})
	assert.Contains(t, <-seen, `"distr_npcs":0,"max_subsys":0,"spdk_vcpu_count":0`)
	_, _ = client.AddHost(ctx, "c", simplyblock.NewHost{Domain: new(int32(0)), JournalDevice: true})
	assert.Regexp(t, `"partitions":0.*"failure_domain":0`, <-seen)
	_ = client.ShutdownNode(ctx, "c", "n", true)
	assert.Contains(t, <-seen, "/shutdown?force=true")
	_ = client.UpdatePool(
		ctx,
		"c",
		storage.Pool{PoolLimits: storage.PoolLimits{QoS: storage.QoS{IOPS: 5, ReadMB: 5}}},
		0,
		storage.QoS{IOPS: 5, ReadMB: 6},
	)
	assert.Contains(t, <-seen, `{"max_r_mbytes":6,"max_size":0}`)
	_ = client.CancelMigration(ctx, "c", "../../x?y={}", "m")
	assert.Contains(t, <-seen, "/subsystems/..%2F..%2Fx%3Fy=%7B%7D/migrations/m/")
}

func TestUptimes(t *testing.T) {
	for text, want := range map[string]time.Duration{
		`null`: 0, `"PT0S"`: 0, `"-PT0.2S"`: 0, `"PT0.25S"`: 250 * time.Millisecond, `"PT3M"`: 3 * time.Minute,
		`"P1DT2H5.5S"`: 26*time.Hour + 5500*time.Millisecond, `"P1Y2D"`: 367 * 24 * time.Hour,
	} {
		nodes, err := answering(t, 200, `[{"uptime": `+text+`}]`).Nodes(t.Context(), "c")
		require.NoError(t, err, text)
		assert.Equal(t, want, nodes[0].Uptime, text)
	}
	_, err := answering(t, 200, `[{"uptime": "1 day"}]`).Nodes(t.Context(), "c")
	require.ErrorContains(t, err, "ISO 8601")
}

// identity writes a self-signed certificate for loopback, and trusts only it.
func identity(t *testing.T) (dir string, pair tls.Certificate) {
	t.Helper()
	dir = t.TempDir()
	crt, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	for name, content := range map[string][]byte{"ca.crt": crt, "tls.crt": crt, "tls.key": key} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	pair, err = tls.X509KeyPair(crt, key)
	require.NoError(t, err)
	return dir, pair
}

func TestTLS(t *testing.T) {
	dir, pair := identity(t)
	stranger, _ := identity(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS12,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !state.PeerCertificates[0].Equal(pair.Leaf) {
				return x509.UnknownAuthorityError{}
			}
			return nil
		},
	}
	server.StartTLS()
	t.Cleanup(server.Close)

	ready := func(dir, connect string) error {
		config := simplyblock.Config{TLSDir: dir}
		env := map[string]string{
			"SIMPLYBLOCK_WEBAPI_BASE_URL": server.URL,
			"SIMPLYBLOCK_TOKEN":           "t",
			"SB_TLS_SERVE":                "1",
			"SB_TLS_CONNECT":              connect,
		}
		if err := config.ReadEnv(func(key string) string { return env[key] }); err != nil {
			return err
		}
		client, err := simplyblock.New(config)
		if err != nil {
			return err
		}
		return client.Ready(t.Context())
	}
	require.NoError(t, ready(dir, "authenticated"))
	require.Error(t, ready(dir, "anonymous"))
	require.ErrorContains(t, ready(stranger, "authenticated"), "unknown authority")
	require.ErrorContains(t, ready(t.TempDir(), "anonymous"), "CA")
	require.ErrorContains(t, ready(dir, "yes"), "SB_TLS_CONNECT")
}
