// Package s3 keeps chains of incremental backups in an S3 bucket, and embeds a server for them.
package s3

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Target is an S3 server, and the keys to it.
type Target struct {
	Endpoint                     string // such as http://127.0.0.1:8333
	AccessKeyID, SecretAccessKey string
}

// Server is an S3 server that keeps its objects in memory.
type Server struct {
	key     string
	handler http.Handler
}

// NewServer returns an empty server with a random key.
func NewServer() *Server {
	return &Server{key: rand.Text(), handler: gofakes3.New(s3mem.New(), gofakes3.WithoutVersioning()).Server()}
}

// At returns the target that reaches the server when it is served at the endpoint.
func (s *Server) At(endpoint string) Target {
	return Target{Endpoint: endpoint, AccessKeyID: s.key, SecretAccessKey: s.key}
}

// ServeHTTP checks no signature, so the access key's id is the secret.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.Contains(r.Header.Get("Authorization"), "Credential="+s.key+"/") {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	s.handler.ServeHTTP(w, r)
}

// RoundTrip answers for any endpoint and any keys without a socket, which a virtual clock cannot wait for.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	received := httptest.NewRequestWithContext(r.Context(), r.Method, r.URL.String(), r.Body)
	received.Header = r.Header.Clone()
	received.Header.Set("Content-Length", strconv.FormatInt(r.ContentLength, 10))
	defer received.Body.Close()
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, received)
	return reply.Result(), nil
}
