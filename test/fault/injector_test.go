package fault_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

type fault string

const (
	none       fault = ""
	killBefore fault = "kill before"
	killAfter  fault = "kill after"
	lostReply  fault = "lost reply"
	conflict   fault = "conflict"
	bare500    fault = "bare 500"
	staleCache fault = "stale cache"
)

var faults = []fault{killBefore, killAfter, lostReply, conflict, bare500, staleCache}

// noise is what differs between two attempts at the same write.
var noise = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[^"]*"|"(resourceVersion|message|error)":"(\\.|[^"])*"|"(refusals|attempts)":\d+|"managedFields":\[.*?\}\]`)

// point is one of the operator's Kubernetes writes or backend calls. Its retries are the same point,
// and so are all readings of one route.
type point struct {
	// name is the method and the route, and identity adds the object and the content.
	name, identity string
	// resource is empty for a call to the backend.
	resource string
}

// injector sits between the operator and its two servers, and strikes each point once.
type injector struct {
	t *testing.T
	// choose picks the fault for a point.
	choose  func(point) fault
	watches laggingWatches

	mu     sync.Mutex
	box    *sandbox.Sandbox
	seen   map[string]bool
	struck harness.Counts
}

func (in *injector) options() sandbox.Options {
	return sandbox.Options{
		Ballast: *operator, Timing: "retry=500ms,idle=300ms",
		WrapKubernetes: func(next http.Handler) http.Handler {
			return in.watches.wrap(in.wrap(next, func(r *http.Request) (point, bool) {
				resource, subresource := harness.Resource(r)
				// Events are sent on the side, and nothing reads them back.
				return point{name: r.Method + " " + resource + subresource, resource: resource}, r.Method != http.MethodGet && resource != "events"
			}))
		},
		WrapBackend: func(next http.Handler) http.Handler {
			return in.wrap(next, func(r *http.Request) (point, bool) { return point{name: harness.Route(r)}, true })
		},
	}
}

// arm starts the striking. The function it returns ends it, and counts the strikes by point name.
func (in *injector) arm(box *sandbox.Sandbox) func() harness.Counts {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.box, in.seen, in.struck = box, map[string]bool{}, harness.Counts{}
	return func() harness.Counts {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.box = nil
		return in.struck
	}
}

func (in *injector) wrap(next http.Handler, describe func(*http.Request) (point, bool)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, counts := describe(r)
		if !counts {
			next.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.identity = r.Method + r.URL.Path + noise.ReplaceAllString(string(body), "")
		if r.Method == http.MethodGet {
			p.identity = p.name
		}

		// One request at a time, so that a kill for one cannot rob another of its own.
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.box == nil || in.seen[p.identity] || r.Context().Err() != nil {
			next.ServeHTTP(w, r)
			return
		}
		in.strike(in.choose(p), p, next, w, r)
	})
}

func (in *injector) strike(f fault, p point, next http.Handler, w http.ResponseWriter, r *http.Request) {
	if f == staleCache && r.Method == http.MethodGet {
		f = none // A reading changes nothing that a cache could lag behind.
	}
	if f == staleCache {
		in.watches.hold(p.resource)
	}
	reply := httptest.NewRecorder()
	if slices.Contains([]fault{none, killAfter, lostReply, staleCache}, f) {
		// A request that fails by itself is no step, and its retry is struck instead.
		if next.ServeHTTP(reply, r); reply.Code >= http.StatusMultipleChoices || f == none {
			in.seen[p.identity] = f == none
			pass(reply, w)
			return
		}
	}
	in.seen[p.identity] = true
	in.struck[p.name]++
	switch f {
	case killBefore, killAfter:
		assert.NoError(in.t, in.box.KillOperator()) //nolint:testifylint // This is a server's goroutine.
	case lostReply:
		panic(http.ErrAbortHandler)
	case conflict:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusConflict)
		fmt.Fprint(w, conflictBody(p))
	case bare500:
		http.Error(w, "Internal Server Error", http.StatusInternalServerError)
	default:
		pass(reply, w)
	}
}

func conflictBody(p point) string {
	if p.resource == "" {
		return `{"detail":"injected conflict"}`
	}
	return `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Conflict","code":409,"message":"injected conflict"}`
}

func pass(reply *httptest.ResponseRecorder, w http.ResponseWriter) {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}
