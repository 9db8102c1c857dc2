package local

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// SilentLog drops a server's complaints. Clients get killed on purpose here, so broken connections are no news.
var SilentLog = log.New(io.Discard, "", 0)

// Server is an HTTP server on a free loopback port.
type Server struct {
	URL    string
	Port   int
	server *http.Server
}

// Serve starts a Server, with TLS if config is not nil.
func Serve(handler http.Handler, config *tls.Config) (*Server, error) {
	listener, err := Listen()
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL:    "http://" + listener.Addr().String(),
		Port:   listener.Addr().(*net.TCPAddr).Port,
		server: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: SilentLog},
	}
	if config != nil {
		s.URL = "https://" + listener.Addr().String()
		listener = tls.NewListener(listener, config)
	}
	go s.server.Serve(listener) //nolint:errcheck // It returns only once closed.
	return s, nil
}

// Close stops the server and breaks its connections.
func (s *Server) Close() { _ = s.server.Close() }
