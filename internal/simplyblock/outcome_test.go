package simplyblock_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/internal/simplyblock"
)

// fixedStatus is a transport that answers every request with one status, or with an error for 0.
type fixedStatus int

func (s fixedStatus) RoundTrip(*http.Request) (*http.Response, error) {
	if s == 0 {
		return nil, errors.New("connection reset")
	}
	return &http.Response{StatusCode: int(s), Body: io.NopCloser(strings.NewReader(`{"detail": "private"}`))}, nil
}

func TestEachMutationIsLoggedOnceAndEveryCallIsReported(t *testing.T) {
	for status, outcome := range map[fixedStatus]string{202: "accepted", 500: "refused", 504: "unknown", 0: "unknown"} {
		var lines, routes []string
		ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{}))
		client, err := simplyblock.New(simplyblock.Config{
			Token:     "private",
			Transport: status,
			Report:    func(o simplyblock.Outcome) { routes = append(routes, o.Route) },
		})
		require.NoError(t, err)

		_ = client.Ready(ctx)
		_, _ = client.Clusters(ctx)
		_ = client.ShutdownNode(ctx, "c", "a/b?c", true)

		assert.Equal(t, []string{"/_meta/ready", "/clusters", "/clusters/{}/storage-nodes/{}/shutdown"}, routes)
		require.Len(t, lines, 1)
		assert.Contains(t, lines[0], `"method"="POST" "route"="/clusters/{}/storage-nodes/{}/shutdown" `+
			`"ids"=["c" "a/b?c"] "query"="force=true" "outcome"="`+outcome+`"`)
		assert.NotContains(t, lines[0], "private")
	}
}
