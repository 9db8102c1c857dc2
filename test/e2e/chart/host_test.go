//go:build e2e

package chart_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/kube"
)

// tunables are what a kubelet would write to the kernel, which no namespace shields.
var tunables = map[string]string{
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	require.NoError(t, err, "%s %v:\n%s", program, args, output)
	return string(output)
}

// prepareHost makes the namespaces look like a machine that a kubelet may have for itself.
func prepareHost(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, found := range interfaces {
		require.Zero(t, found.Flags&net.FlagUp, "%s is up, so these are no new namespaces: unset %s", found.Name, distEnv)
	}
	for _, dir := range []string{"/run", "/var/log", "/var/lib"} {
		run(t, "mount", "-t", "tmpfs", "tmpfs", dir)
	}
	for name, value := range tunables {
		file := filepath.Join("/run", filepath.Base(name))
		write(t, file, value)
		run(t, "mount", "--bind", file, "/proc/sys/"+name)
	}
	run(t, "ip", "link", "set", "lo", "up")
	run(t, "ip", "address", "add", kube.ServiceIP+"/32", "dev", "lo")
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// expose lets pods reach one of the sandbox's loopback servers, at the address that it returns.
func expose(t *testing.T, port, url string) string {
	t.Helper()
	_, target, _ := strings.Cut(url, "://")
	listener, err := net.Listen("tcp", net.JoinHostPort(kube.ServiceIP, port))
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			pod, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(pod, target)
		}
	}()
	return listener.Addr().String()
}

func forward(pod net.Conn, target string) {
	defer func() { _ = pod.Close() }()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, pod)
		_ = server.Close()
	}()
	_, _ = io.Copy(pod, server)
}
