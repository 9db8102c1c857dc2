package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/test/prereq"
)

const seaweedIdentities = `{"identities": [{"name": "ballast", "credentials": [{"accessKey": %q, "secretKey": %q}],
	"actions": ["Admin", "Read", "Write", "List"]}]}`

// SeaweedFS starts a real S3 server that ends with the test, and returns once it takes writes.
func SeaweedFS(t testing.TB) s3.Target {
	t.Helper()
	weed, dir := prereq.Program(t, "weed"), t.TempDir()
	target := s3.Target{AccessKeyID: rand.Text(), SecretAccessKey: rand.Text()}
	identities := filepath.Join(dir, "identities.json")
	require.NoError(t, os.WriteFile(identities, fmt.Appendf(nil, seaweedIdentities, target.AccessKeyID, target.SecretAccessKey), 0o600))

	args := []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=" + local.Host, "-ip.bind=" + local.Host,
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0",
		"-s3", "-s3.ip.bind=" + local.Host, "-s3.config=" + identities, "-s3.port.iceberg=0",
	}
	for _, flag := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc",
	} {
		port, err := local.ReservePort()
		require.NoError(t, err)
		t.Cleanup(port.Release)
		t.Cleanup(func() { removeSeaweedSocket(flag, port.Number) })
		args = append(args, fmt.Sprintf("-%s=%d", flag, port.Number))
		if flag == "s3.port" {
			target.Endpoint = "http://" + port.Address()
		}
	}
	server, err := process.Start(process.Spec{Path: weed, Args: args, Env: []string{"HOME=" + dir}, Log: filepath.Join(dir, "weed.log")})
	require.NoError(t, err)
	t.Cleanup(server.Kill)

	network := &http.Transport{}
	defer network.CloseIdleConnections()
	bucket, err := s3.Open(target, "readiness", network, new(atomic.Int64))
	require.NoError(t, err)
	require.NoError(t, server.Await(t.Context(), func(ctx context.Context) error {
		return bucket.Upload(ctx, 1, strings.NewReader("ready"), nil, s3.Index{0: "unchecked"})
	}))
	return target
}

// removeSeaweedSocket removes what a killed server leaves in /tmp for one of its ports.
func removeSeaweedSocket(flag string, port int) {
	service := strings.ReplaceAll(strings.Replace(flag, ".port", "", 1), ".", "-")
	_ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-%d.sock", service, port)) // Not every port has one.
}
