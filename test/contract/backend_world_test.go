package contract_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

const (
	replayAdmin = "admin"
	// replayPrefix is how many characters tell the recording's ids apart.
	replayPrefix = 4
	// replaySweep is so long that health is swept only where a set-up step waits for it.
	replaySweep = 6 * time.Hour
)

var (
	replayUUID  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	replayAlias = regexp.MustCompile(`#[0-9a-f]{4}`)
)

// replayPlatform stands for workers named after their addresses: 127.0.0.11 is worker-1. It dials nothing.
type replayPlatform struct{}

func (replayPlatform) Agent(address string) (backend.Host, error) {
	var last, port int
	if _, err := fmt.Sscanf(address, "127.0.0.%d:%d", &last, &port); err != nil {
		return backend.Host{}, errors.New("no such host")
	}
	return backend.Host{Name: fmt.Sprintf("worker-%d", last-10), IP: fmt.Sprintf("127.0.0.%d", last), Slots: 1}, nil
}

func (replayPlatform) StartSPDK(context.Context, backend.SPDKPod) error { return nil }
func (replayPlatform) StopSPDK(context.Context, backend.SPDKPod) error  { return nil }
func (replayPlatform) IsAdmin(_ context.Context, token string) bool     { return token == replayAdmin }
func (replayPlatform) Report(context.Context, backend.Report)           {}

// replayWorld is a backend, and what the recording's ids stand for in it. Set-up steps write a
// recorded id as # and its first characters.
type replayWorld struct {
	t       *testing.T
	backend *backend.Backend
	ids     map[string]string
	step    string
}

func replayStart(t *testing.T) *replayWorld {
	timing, err := backend.ParseTiming("shutdown=10s,restart=20s,sync=60s,migration=30s,add=10s,activate=30s,remove=40s," +
		"delete=5s,lag=2s,monitor=3s,retry=10s,lease=180s,agentwait=120s," +
		"backup=10s,restore=10s,merge=10s,backuppass=60s,health=" + replaySweep.String())
	require.NoError(t, err)
	b := backend.New(backend.Config{Dir: t.TempDir(), Timing: timing, Platform: replayPlatform{}, S3Transport: s3.NewServer()})
	go func() { assert.NoError(t, b.Run(t.Context())) }()
	synctest.Wait()
	return &replayWorld{t: t, backend: b, ids: map[string]string{}}
}

func (w *replayWorld) translate(text string) string {
	text = replayUUID.ReplaceAllStringFunc(text, func(id string) string { return cmp.Or(w.ids[id[:replayPrefix]], id) })
	return replayAlias.ReplaceAllStringFunc(text, func(alias string) string { return w.ids[alias[1:]] })
}

func (w *replayWorld) token(caller string) string {
	switch {
	case caller == "":
		return replayAdmin
	case caller == "none":
		return ""
	case strings.HasPrefix(caller, "secret of"):
		return replayRead[replayObject](w, replayProd).Secret
	}
	return caller
}

func (w *replayWorld) send(method, target, body, token string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(w.t.Context(), method, "http://simplyblock-webappapi:5000"+target, strings.NewReader(body))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply := httptest.NewRecorder()
	w.backend.Handler().ServeHTTP(reply, request)
	synctest.Wait()
	return reply
}

func (w *replayWorld) must(method, target, body string) *httptest.ResponseRecorder {
	reply := w.send(method, w.translate(target), w.translate(body), replayAdmin)
	require.Less(w.t, reply.Code, 300, "set-up for %s: %s %s: %s", w.step, method, target, reply.Body)
	return reply
}

func (w *replayWorld) post(target, body string) { w.must(http.MethodPost, target, body) }

// create makes an object that the recording knows by the alias.
func (w *replayWorld) create(alias, target, body string) {
	w.ids[alias[1:]] = path.Base(w.must(http.MethodPost, target, body).Header().Get("Location"))
}

type replayObject struct{ ID, Secret string }

func replayRead[T any](w *replayWorld, target string) (value T) {
	require.NoError(w.t, json.Unmarshal(w.must(http.MethodGet, target, "").Body.Bytes(), &value))
	return value
}

// nameLast gives the aliases to the last objects of a list.
func (w *replayWorld) nameLast(list string, aliases ...string) {
	objects := replayRead[[]replayObject](w, list)
	for i, alias := range aliases {
		w.ids[alias[1:]] = objects[len(objects)-len(aliases)+i].ID
	}
}

func (w *replayWorld) pass(duration time.Duration) {
	<-time.After(duration)
	synctest.Wait()
}

// until moves the clock until the reply to a read holds the text.
func (w *replayWorld) until(target, text string) {
	for range 1000 {
		if strings.Contains(w.send(http.MethodGet, w.translate(target), "", replayAdmin).Body.String(), text) {
			return
		}
		w.pass(time.Second)
	}
	require.FailNow(w.t, "set-up timed out", "%s: %s never held %s", w.step, target, text)
}

func (w *replayWorld) untilStatus(target, status string) { w.until(target, `"status":"`+status+`"`) }

// settle lets all work in progress finish, and the monitor see it.
func (w *replayWorld) settle() { w.pass(4 * time.Minute) }

// addNodes adds one node for each alias, at consecutive addresses.
func (w *replayWorld) addNodes(cluster string, firstAddress int, aliases ...string) {
	for i, alias := range aliases {
		w.post(cluster+"storage-nodes/",
			fmt.Sprintf(`{"node_address": "127.0.0.%d:5000", "interface_name": "eth0", "cr_namespace": "storage"}`, firstAddress+i))
		w.pass(15 * time.Second)
		w.nameLast(cluster+"storage-nodes/", alias)
	}
}

func (w *replayWorld) activate(cluster string) {
	w.post(cluster+"activate", "")
	w.settle()
}

func (w *replayWorld) createVolume(alias, name, node string) {
	w.create(alias, replayPool+"volumes/", fmt.Sprintf(`{"name": %q, "size": "1GiB", "host_id": %q}`, name, node))
}

func replayMigrations(volume string) string {
	return replayProd + "subsystems/nqn.2023-02.io.simplyblock:#4e8a:lvol:" + volume + "/migrations/"
}

func (w *replayWorld) prepareMigration(alias, volume, target string) {
	w.create(alias, replayMigrations(volume), fmt.Sprintf(`{"target_node_id": %q}`, target))
}

func (w *replayWorld) migrate(alias, volume, target string) {
	w.prepareMigration(alias, volume, target)
	w.post(replayMigrations(volume)+alias+"/continue", "{}")
	w.settle()
}
