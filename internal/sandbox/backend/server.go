package backend

import (
	"crypto/subtle"
	"io"
	"net/http"
	"slices"
	"strings"
)

const maxBody = 1 << 20

// Handler serves API v2, and the metrics of v1.
func (b *Backend) Handler() http.Handler { return http.HandlerFunc(b.serve) }

func (b *Backend) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.URL.Path == MetricsPath {
		b.serveMetrics(w, r)
		return
	}
	c, reply := accept(w, r)
	var inForce faults
	b.locked(func() {
		inForce = b.faults
		if c != nil {
			b.stats.Requests[c.route.name()]++
		} else {
			b.stats.Requests[r.Method+" (no route)"]++
		}
	})
	if inForce.unreachable {
		panic(http.ErrAbortHandler)
	}
	if reply == nil {
		reply = b.authenticate(r, c)
	}
	lost := false
	if reply == nil {
		b.locked(func() {
			b.scanBackups(scansFor(c))
			reply = b.distort(c)
			lost = r.Method != http.MethodGet && b.faults.lostReplies.strike(c)
		})
	}
	if inForce.slow > 0 {
		pause(r.Context(), inForce.slow)
	}
	if lost {
		panic(http.ErrAbortHandler)
	}
	reply.write(w, r)
}

// accept returns either the call that a request makes, or the reply to one that makes none.
func accept(w http.ResponseWriter, r *http.Request) (*call, *response) {
	c, allowed := match(r.Method, r.URL.Path)
	if c == nil {
		return nil, misrouted(r, allowed)
	}
	c.query = r.URL.Query()
	if r.Body != nil {
		var err error
		if c.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
			return nil, refuse(http.StatusBadRequest, "There was an error parsing the body")
		}
	}
	return c, nil
}

func (b *Backend) authenticate(r *http.Request, c *call) *response {
	if strings.HasPrefix(c.path, metaPath) {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return refuse(http.StatusUnauthorized, "Not authenticated").with("WWW-Authenticate", "Bearer")
	}
	if b.secretOpens(token, c) || b.platform.IsAdmin(r.Context(), token) {
		return nil
	}
	return refuse(http.StatusUnauthorized, "Invalid token")
}

// secretOpens says whether the token is the secret of the call's cluster, or of any if it names none.
func (b *Backend) secretOpens(token string, c *call) bool {
	b.mu.Lock()
	defer b.unlock()
	return slices.ContainsFunc(b.clusters, func(cl *cluster) bool {
		own := len(c.params) == 0 || strings.EqualFold(c.params[0].value, cl.id)
		return own && subtle.ConstantTimeCompare([]byte(token), []byte(cl.secret)) == 1
	})
}

func (b *Backend) dispatch(c *call) *response {
	if refusal := b.resolve(c); refusal != nil {
		return refusal
	}
	if refusal := c.checkQuery(); refusal != nil {
		return refusal
	}
	return c.route.handle(b, c)
}

func (b *Backend) getMeta(*call) *response { return empty(http.StatusNoContent) }

func origin(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
