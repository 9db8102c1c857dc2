package harness

import (
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/felixge/httpsnoop"
	"github.com/google/uuid"

	"github.com/ballast-storage/ballast/internal/sandbox"
)

var resourcePath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+/(?:namespaces/[^/]+/)?([^/]+)(?:/[^/]+(/[^/]+)?)?$`)

// Resource returns what a request to the API server is about, such as "pods" and "/status".
func Resource(r *http.Request) (resource, subresource string) {
	if match := resourcePath.FindStringSubmatch(r.URL.Path); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// Route names a request to the backend without its identifiers.
func Route(r *http.Request) string {
	segments := strings.Split(strings.TrimPrefix(r.URL.Path, "/api/v2"), "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, "nqn.") || uuid.Validate(segment) == nil {
			segments[i] = "*"
		}
	}
	return r.Method + " " + strings.Join(segments, "/")
}

// Counts are requests by their kind.
type Counts map[string]int

// Total adds them up.
func (c Counts) Total() (total int) {
	for _, count := range c {
		total += count
	}
	return total
}

// Traffic counts the operator's own requests, refused ones too. The backend's statistics would
// include the CSI driver's.
type Traffic struct {
	mu               sync.Mutex
	writes, requests Counts
	bytesRead        int64
}

// Watch returns the options with the counting added.
func (t *Traffic) Watch(options sandbox.Options) sandbox.Options {
	t.Reset()
	options.WrapBackend = t.counting(t.weighing(options.WrapBackend), func(r *http.Request) { t.requests[Route(r)]++ })
	options.WrapKubernetes = t.counting(options.WrapKubernetes, func(r *http.Request) {
		if resource, subresource := Resource(r); r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
			t.writes[r.Method+" "+resource+subresource]++
		}
	})
	return options
}

func (t *Traffic) counting(inner sandbox.Middleware, count func(*http.Request)) sandbox.Middleware {
	return func(next http.Handler) http.Handler {
		if inner != nil {
			next = inner(next)
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			t.mu.Lock()
			count(r)
			t.mu.Unlock()
			next.ServeHTTP(w, r)
		})
	}
}

// weighing adds up the sizes of the answers.
func (t *Traffic) weighing(inner sandbox.Middleware) sandbox.Middleware {
	return func(next http.Handler) http.Handler {
		if inner != nil {
			next = inner(next)
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			written := httpsnoop.CaptureMetrics(next, w, r).Written
			t.mu.Lock()
			defer t.mu.Unlock()
			t.bytesRead += written
		})
	}
}

// BytesRead returns the size of the backend's answers since the last Reset.
func (t *Traffic) BytesRead() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bytesRead
}

// Reset starts the counts anew.
func (t *Traffic) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writes, t.requests, t.bytesRead = Counts{}, Counts{}, 0
}

// Counts returns the writes to Kubernetes and the requests to the backend since the last Reset.
func (t *Traffic) Counts() (writes, requests Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.writes), maps.Clone(t.requests)
}
