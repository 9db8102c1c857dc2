package soak_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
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

// noise is what differs between two attempts at the same write, down to the secrets in the webhooks' paths and the signed notes.
var noise = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[^"]*"|"(resourceVersion|message|error|[\w./]+(requested|eviction)-by)":"(\\.|[^"])*"|` +
	`"(refusals|attempts|seconds)":\d+|"managedFields":\[.*?\}\]|/[a-z2-7]{26}"`)

// point is one of the operator's Kubernetes writes or backend calls. Its retries are the same point,
// and so are all reads of one route.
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

	mu sync.Mutex
	// operator is nil while the injector is not armed.
	operator harness.Operator
	seen     map[string]bool
	struck   harness.Counts
}

func (in *injector) options() sim.Options {
	return sim.Options{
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
func (in *injector) arm(operator harness.Operator) func() harness.Counts {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.operator, in.seen, in.struck = operator, map[string]bool{}, harness.Counts{}
	return func() harness.Counts {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.operator = nil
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

		if f, operator := in.pick(p); f == none {
			next.ServeHTTP(w, r)
		} else {
			in.strike(f, p, operator, next, w, r)
		}
	})
}

// pick returns the fault for a point that has not come up before.
func (in *injector) pick(p point) (fault, harness.Operator) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.operator == nil || in.seen[p.identity] {
		return none, nil
	}
	in.seen[p.identity] = true
	f := in.choose(p)
	if f == staleCache && strings.HasPrefix(p.name, http.MethodGet) {
		return none, nil // A read changes nothing that a cache could lag behind.
	}
	return f, in.operator
}

// note counts a strike, or else leaves the point for its next attempt.
func (in *injector) note(p point, struck bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.seen[p.identity] = struck; struck {
		in.struck[p.name]++
	}
}

func (in *injector) strike(f fault, p point, operator harness.Operator, next http.Handler, w http.ResponseWriter, r *http.Request) {
	if f == staleCache {
		in.watches.hold(p.resource)
	}
	reply := httptest.NewRecorder()
	if slices.Contains([]fault{killAfter, lostReply, staleCache}, f) {
		next.ServeHTTP(reply, r)
	}
	// A request that fails by itself is no step, and its retry is struck instead.
	succeeded := reply.Code < http.StatusMultipleChoices
	in.note(p, succeeded)
	switch {
	case !succeeded || f == staleCache:
		pass(reply, w)
	case f == killBefore || f == killAfter:
		assert.NoError(in.t, operator.KillOperator()) //nolint:testifylint // This is not the test's goroutine.
	case f == lostReply:
		panic(http.ErrAbortHandler)
	case f == conflict:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusConflict)
		fmt.Fprint(w, conflictBody(p))
	default:
		http.Error(w, "Internal Server Error", http.StatusInternalServerError)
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
