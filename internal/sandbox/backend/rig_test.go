package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

// workers is a Platform whose agents have the addresses w1, w2 and so on.
type workers struct {
	mu       sync.Mutex
	slots    int
	cordoned map[string]bool
	silent   map[string]bool
	pods     map[string]SPDKPod
	reports  []Report
}

func (w *workers) change(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *workers) Agent(address string) (host Host, err error) {
	w.change(func() {
		host = Host{Name: address, IP: "192.0.2." + address[1:], Slots: w.slots, Cordoned: w.cordoned[address]}
		if w.silent[address] {
			err = errors.New("no answer")
		}
	})
	return host, err
}

func (w *workers) StartSPDK(_ context.Context, pod SPDKPod) error {
	w.change(func() { w.pods[pod.Name] = pod })
	return nil
}

func (w *workers) StopSPDK(_ context.Context, pod SPDKPod) error {
	w.change(func() { delete(w.pods, pod.Name) })
	return nil
}

func (w *workers) IsAdmin(context.Context, string) bool { return true }

func (w *workers) Report(_ context.Context, report Report) {
	w.change(func() { w.reports = append(w.reports, report) })
}

// layout describes a cluster. Its zero value is four single-node hosts at 1+1.
type layout struct {
	hosts, slots, domains int
	twoParities           bool
	withoutResource       bool
	withoutBackups        bool
}

// rig is an active cluster with a pool, on a virtual clock.
type rig struct {
	*Backend
	t             *testing.T
	workers       *workers
	cluster, pool string // paths
	nodeIDs       []string
}

func withRig(t *testing.T, shape layout, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		platform := &workers{slots: max(shape.slots, 1), cordoned: map[string]bool{}, silent: map[string]bool{}, pods: map[string]SPDKPod{}}
		store := s3.NewServer()
		r := &rig{
			Backend: New(Config{
				Dir: t.TempDir(), Timing: DefaultTiming(), Platform: platform, S3: store.At("http://s3.invalid"), S3Transport: store,
			}),
			t: t, workers: platform,
		}
		go func() { assert.NoError(t, r.Run(t.Context())) }()
		r.build(shape)
		test(r)
	})
}

func (r *rig) build(shape layout) {
	parity, hosts, namespace := 1, 4, "storage"
	if shape.twoParities {
		parity = 2
	}
	if shape.hosts > 0 {
		hosts = shape.hosts
	}
	if shape.withoutResource {
		namespace = ""
	}
	backups := "{}"
	if shape.withoutBackups {
		backups = "null"
	}
	r.cluster = r.create(clustersPath, `{"max_subsys": 0, "spdk_vcpu_count": 0, "distr_npcs": %d, "enable_failure_domain": %t,
		"cr_name": "main", "cr_namespace": %q, "backup_config": %s}`, parity, shape.domains > 0, namespace, backups)
	for i := range hosts {
		domain := noDomain
		if shape.domains > 0 {
			domain = i % shape.domains
		}
		r.create(r.cluster+"storage-nodes/", `{"node_address": "w%d", "interface_name": "eth0", "failure_domain": %d,
			"cr_name": "set", "cr_namespace": %q}`, i+1, domain, namespace)
		r.pass(r.Timing().Add)
	}
	r.post(r.cluster+"activate", "")
	r.settle()
	require.Equal(r.t, clusterActive, r.clusterView().Status)
	r.pool = r.create(r.cluster+"storage-pools/", `{"name": "pool"}`)
	for _, n := range read[[]nodeView](r, r.cluster+"storage-nodes/") {
		r.nodeIDs = append(r.nodeIDs, n.ID)
	}
}

func (r *rig) send(method, target, body string, args ...any) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(r.t.Context(), method, target, strings.NewReader(fmt.Sprintf(body, args...)))
	request.Header.Set("Authorization", "Bearer admin")
	reply := httptest.NewRecorder()
	r.Handler().ServeHTTP(reply, request)
	return reply
}

func (r *rig) must(method, target, body string, args ...any) *httptest.ResponseRecorder {
	r.t.Helper()
	reply := r.send(method, target, body, args...)
	require.Less(r.t, reply.Code, 300, "%s %s: %s", method, target, reply.Body)
	return reply
}

func (r *rig) post(target, body string) {
	r.t.Helper()
	r.must(http.MethodPost, target, "%s", body)
}

// create returns the new object's path.
func (r *rig) create(target, body string, args ...any) string {
	r.t.Helper()
	return r.must(http.MethodPost, target, body, args...).Header().Get("Location")
}

func read[T any](r *rig, target string) (view T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal(r.must(http.MethodGet, target, "").Body.Bytes(), &view))
	return view
}

func (r *rig) pass(duration time.Duration) {
	<-time.After(duration)
	synctest.Wait()
}

func (r *rig) settle() { r.pass(10 * time.Second) }

func (r *rig) node(i int) string        { return r.cluster + "storage-nodes/" + r.nodeIDs[i] + "/" }
func (r *rig) nodeView(i int) nodeView  { return read[nodeView](r, r.node(i)) }
func (r *rig) clusterView() clusterView { return read[clusterView](r, r.cluster) }

func (r *rig) stopNodes(indexes ...int) {
	for _, i := range indexes {
		r.post(r.node(i)+"shutdown?force=true", "")
		r.pass(r.Timing().Shutdown)
	}
}

// startNode returns the moment the node is online, before it is back in sync.
func (r *rig) startNode(i int) {
	r.post(r.node(i)+"restart", "{}")
	r.pass(r.Timing().Restart)
	require.Equal(r.t, nodeOnline, r.nodeView(i).Status)
}

func (r *rig) losePod(i int) {
	r.SPDKLost(fmt.Sprintf("snode-spdk-pod-%d-%s", r.nodeView(i).RPCPort, path.Base(r.cluster)[:6]))
}

// mount is a volume, and the paths that its host has connected.
type mount struct {
	*Device
	path, nqn string
	paths     []Path
	mounted   bool
}

func (r *rig) mountOn(i int) *mount {
	return r.mount(r.create(r.pool+"volumes/", `{"name": "v%d", "size": "1GiB", "host_id": %q}`,
		r.Stats().Effects["volume.create"], r.nodeIDs[i]))
}

func (r *rig) mount(volumePath string) *mount {
	m := &mount{path: volumePath, mounted: true}
	var err error
	m.nqn, m.paths, err = r.Paths(path.Base(volumePath))
	require.NoError(r.t, err)
	m.Device, err = r.OpenVolume(path.Base(volumePath), func() ([]Path, bool) { return m.paths, m.mounted })
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, m.Close()) })
	return m
}

func (m *mount) write() error {
	_, err := m.WriteAt([]byte("ballast"), 4096)
	return err
}

// prepare creates a migration, and returns its path and the target's NVMe paths.
func (r *rig) prepare(m *mount, target int) (migration string, paths []Path) {
	reply := r.must(http.MethodPost, r.cluster+"subsystems/"+m.nqn+"/migrations/", `{"target_node_id": %q}`, r.nodeIDs[target])
	var view migrationView
	require.NoError(r.t, json.Unmarshal(reply.Body.Bytes(), &view))
	for _, c := range view.Connections {
		paths = append(paths, Path{c.IP, c.Port})
	}
	return reply.Header().Get("Location"), paths
}

func (r *rig) finish(migration string) migrationView {
	r.post(migration+"continue", "{}")
	r.settle()
	return read[migrationView](r, migration)
}
