//go:build e2e

package chart_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox/kube"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

const containerdConfig = `
version = 2
root = "%[1]s/containerd"
state = "%[1]s/containerd-state"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "%[1]s/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:e2e"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "%[2]s"
conf_dir = "%[1]s/cni"
`

const networkConfig = `{"cniVersion": "1.0.0", "name": "pods-%[1]d", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.%[1]d.0/24", "routes": [{"dst": "10.96.0.0/16"}]}}
]}`

const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://%[1]s/containerd.sock
podLogsDir: %[1]s/logs
volumePluginDir: %[1]s/volume-plugins
enableServer: false
healthzPort: 0
resolvConf: ""
protectKernelDefaults: true
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
`

// node is a real kubelet with a containerd of its own.
type node struct{ dir string }

// startNode returns once the node has the image, under the names of both releases.
func startNode(t *testing.T, number int, name, kubeconfig string, flags ...string) node {
	t.Helper()
	n := node{dir: fmt.Sprint("/var/lib/node-", number)}
	write(t, n.dir+"/containerd.toml", fmt.Sprintf(containerdConfig, n.dir, filepath.Dir(prereq.Program(t, "ptp"))))
	write(t, n.dir+"/cni/pods.conflist", fmt.Sprintf(networkConfig, number))
	write(t, n.dir+"/kubelet.yaml", fmt.Sprintf(kubeletConfig, n.dir))

	n.start(t, "containerd", "--config", n.dir+"/containerd.toml")
	harness.Eventually(t, func() error {
		return exec.CommandContext(t.Context(), "ctr", "--address", n.dir+"/containerd.sock", "version").Run()
	})
	n.ctr(t, "images", "import", dist(fmt.Sprintf("ballast-image_%s_linux_%s.tar", version, runtime.GOARCH)))
	n.ctr(t, "images", "import", dist("pause.tar"))
	for name := range strings.FieldsSeq(n.ctr(t, "images", "list", "--quiet")) {
		if repository, ours := strings.CutSuffix(name, version); ours {
			n.ctr(t, "images", "tag", name, repository+earlierVersion)
		}
	}
	n.start(t, "kubelet", append(flags, "--config="+n.dir+"/kubelet.yaml", "--root-dir="+n.dir+"/kubelet", "--cert-dir="+n.dir+"/pki",
		"--kubeconfig="+kubeconfig, "--hostname-override="+name, "--node-ip="+kube.ServiceIP)...)
	return n
}

func dist(file string) string { return filepath.Join(os.Getenv(distEnv), file) }

// buildPause builds the image that holds a pod's namespaces open.
func buildPause(t *testing.T) {
	t.Helper()
	run(t, "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", dist("pause"), "./testdata/pause")
	run(t, "go", "run", "../../../hack/image",
		"-binary", dist("pause"), "-arch", runtime.GOARCH, "-tag", "pause:e2e", "-output", dist("pause.tar"))
}

func (n node) start(t *testing.T, program string, args ...string) {
	t.Helper()
	log := filepath.Join(n.dir, program+".log")
	child, err := process.Start(process.Spec{
		Path: prereq.Program(t, program), Args: args, Env: []string{"PATH=" + os.Getenv("PATH")}, Log: log,
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		child.Kill()
		if t.Failed() {
			t.Logf("The end of %s:\n%s", log, process.Tail(log, 5))
		}
	})
}

func (n node) ctr(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, "ctr", append([]string{"--address", n.dir + "/containerd.sock", "--namespace", "k8s.io"}, args...)...)
}

// logs returns the output of the present pods whose names match a pattern.
func (n node) logs(pattern string) string {
	files, _ := filepath.Glob(n.dir + "/logs/*_" + pattern + "_*/*/*.log") // The patterns are valid.
	var all strings.Builder
	for _, file := range files {
		content, _ := os.ReadFile(file) // The pod may just have gone.
		all.Write(content)
	}
	return all.String()
}

func isGuardOf(worker string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName == worker && pod.Labels[manifest.LabelRole] == manifest.GuardRole
	}
}

// guardsOnly returns a kubeconfig through which a kubelet shares a Node with a simulated worker.
// It sees only Node Manager pods, since simplyblock's pods need real disks, and its reports on
// the Node's own size and address are not stored.
func guardsOnly(t *testing.T, env *harness.Env) string {
	t.Helper()
	transport, err := rest.TransportFor(env.Sandbox.Config)
	require.NoError(t, err)
	target, err := url.Parse(env.Sandbox.Config.Host)
	require.NoError(t, err)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: local.SilentLog,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			query := r.Out.URL.Query()
			if r.In.URL.Path == "/api/v1/pods" {
				query.Set("labelSelector", manifest.LabelRole+"="+manifest.GuardRole)
			}
			if strings.HasPrefix(r.In.URL.Path, "/api/v1/nodes") && r.In.Method != http.MethodGet {
				query.Set("dryRun", "All")
			}
			r.Out.URL.RawQuery = query.Encode()
		},
	})
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	write(t, path, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "proxy",
		"clusters": [{"name": "proxy", "cluster": {"server": %q}}], `+
		`"contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}]}`, server.URL))
	return path
}
