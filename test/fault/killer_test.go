// Package fault_test breaks the operator from outside, at every step of its work.
package fault_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var (
	// watched are the objects in which operations keep their state.
	watched = regexp.MustCompile(`/(storagenodeops|volumemigrations|storageclusters|storagenodes|jobs|storagebackups|backuprestores|backupchains|persistentvolumes|persistentvolumeclaims)\b`)
	// noise is what differs between two attempts at the same write.
	noise = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[^"]*"|"(resourceVersion|message)":"(\\.|[^"])*"|"managedFields":\[.*?\}\]`)
)

// killer kills the operator once after each distinct Kubernetes write, and once before and once
// after each distinct backend call. Dying before a Kubernetes write is the same as dying after
// whatever came before it.
type killer struct {
	t *testing.T

	mu    sync.Mutex
	box   *sandbox.Sandbox
	seen  map[string]int
	kills []string
}

// arm starts the killing. The function it returns ends it, and lists the steps that were hit.
func (k *killer) arm(box *sandbox.Sandbox) func() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.box, k.seen, k.kills = box, map[string]int{}, nil
	return func() []string {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.box = nil
		return k.kills
	}
}

func (k *killer) options() sandbox.Options {
	return sandbox.Options{
		Timing:         "retry=500ms",
		WrapKubernetes: k.wrap(watched.MatchString, "after"),
		WrapBackend:    k.wrap(func(string) bool { return true }, "before", "after"),
	}
}

func (k *killer) wrap(matches func(path string) bool, moments ...string) sandbox.Middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet || !matches(r.URL.Path) {
				next.ServeHTTP(w, r)
				return
			}
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			// One write at a time, so that a kill for one cannot rob another of its own.
			k.mu.Lock()
			defer k.mu.Unlock()
			step := r.Method + " " + r.URL.Path
			identity := step + noise.ReplaceAllString(string(body), "")
			if k.box == nil || k.seen[identity] >= len(moments) || r.Context().Err() != nil {
				next.ServeHTTP(w, r)
				return
			}
			moment := moments[k.seen[identity]]
			if moment == "after" && !succeeds(next, w, r) {
				return
			}
			k.seen[identity]++
			k.kills = append(k.kills, moment+" "+step)
			assert.NoError(k.t, k.box.KillOperator())
		})
	}
}

// succeeds serves the request, and passes on only a failure: that is no step.
func succeeds(next http.Handler, w http.ResponseWriter, r *http.Request) bool {
	reply := httptest.NewRecorder()
	next.ServeHTTP(reply, r)
	if reply.Code < http.StatusMultipleChoices {
		return true
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
	return false
}

func assertKilledAround(t *testing.T, kills []string, calls ...string) {
	t.Helper()
	t.Logf("the operator was killed %d times", len(kills))
	for _, call := range calls {
		for _, moment := range []string{"before", "after"} {
			assert.Regexp(t, "(?m)^"+moment+" "+call+"$", strings.Join(kills, "\n"))
		}
	}
}
