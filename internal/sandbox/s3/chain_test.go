package s3_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

func serve(t testing.TB) s3.Target {
	store := s3.NewServer()
	server, err := local.Serve(store, nil)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return store.At(server.URL)
}

func upload(t testing.TB, target s3.Target) func() error {
	bucket, err := s3.Open(target, "backups", &http.Transport{}, new(atomic.Int64))
	require.NoError(t, err)
	image, index := strings.NewReader("ballast"), s3.Index{}
	require.NoError(t, index.Add(image, 0, image.Size()))
	return func() error { return bucket.Upload(t.Context(), 1, image, nil, index) }
}

func TestTheEmbeddedServerTakesOnlyItsOwnKey(t *testing.T) {
	target := serve(t)
	require.NoError(t, upload(t, target)())
	target.AccessKeyID = "other"
	require.ErrorContains(t, upload(t, target)(), "Access Denied")
}

func BenchmarkUploadOfOneChunk(b *testing.B) {
	once := upload(b, serve(b))
	for b.Loop() {
		require.NoError(b, once())
	}
}
