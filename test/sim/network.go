package sim

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

const (
	shortestDelay = 200 * time.Microsecond
	delaySpread   = 5 * time.Millisecond
)

var (
	errCutOff = errors.New("connection reset by peer")
	// objectName finds what tells two concurrent requests to one path apart.
	objectName = regexp.MustCompile(`"(name|generateName)":"[^"]*"`)
	// unseeded finds what the seed does not decide in a URL, and so must not decide a delay: the secret that ends a
	// webhook's path, and a field selector of several terms, which come in a map's order.
	unseeded = regexp.MustCompile(`/[a-z2-7]{26}\b|fieldSelector=[^&]*%2C[^&]*`)
)

// network carries HTTP without sockets, which virtual time could not wait for.
type network struct {
	seed uint64

	mu    sync.Mutex
	hosts map[string]http.Handler
}

func newNetwork(seed uint64) *network { return &network{seed: seed, hosts: map[string]http.Handler{}} }

// delay returns how long a piece of work takes that begins now.
func (n *network) delay(work string) time.Duration {
	sum := sha256.Sum256(fmt.Append(nil, n.seed, work, time.Now().UnixNano()))
	return shortestDelay + time.Duration(binary.BigEndian.Uint64(sum[:])%uint64(delaySpread))
}

// serve gives a handler a host name, and returns its URL.
func (n *network) serve(handler http.Handler) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	host := fmt.Sprintf("host-%d.invalid", len(n.hosts))
	n.hosts[host] = handler
	return "http://" + host
}

// ServeHTTP passes a request to its host.
func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	handler := n.hosts[r.URL.Host]
	n.mu.Unlock()
	if handler == nil {
		panic(http.ErrAbortHandler)
	}
	handler.ServeHTTP(w, r)
}

// kubeConfig connects a process to an API server.
func (n *network) kubeConfig(life context.Context, process string, server http.Handler) *rest.Config {
	return &rest.Config{
		Host: "http://kubernetes.invalid", Transport: n.link(life, process, server), UserAgent: process, QPS: -1,
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON, AcceptContentTypes: runtime.ContentTypeJSON},
	}
}

// link connects a process to a server. Once life has ended, nothing more gets through either way.
func (n *network) link(life context.Context, process string, server http.Handler) http.RoundTripper {
	return &link{network: n, life: life, process: process, server: server}
}

// callerKey marks the context of a reconcile, so that two reconciles that make the same request get different delays.
type callerKey struct{}

// Caller names the reconcile that makes a request, or returns "".
func Caller(request *http.Request) string {
	caller, _ := request.Context().Value(callerKey{}).(string)
	return caller
}

type link struct {
	network *network
	life    context.Context //nolint:containedctx // It is the process's, and outlives each request.
	process string
	server  http.Handler
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	received := request.Clone(request.Context())
	received.Body, received.Host = io.NopCloser(bytes.NewReader(body)), request.URL.Host
	if len(body) > 0 {
		received.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	if request.URL.Query().Get("watch") == "true" {
		return l.stream(received)
	}
	url := unseeded.ReplaceAllString(request.URL.String(), "")
	what := l.process + Caller(request) + request.Method + url + string(objectName.Find(body))
	if err := l.travel(request, what); err != nil {
		return nil, err
	}
	reply := httptest.NewRecorder()
	if err := l.deliver(reply, received); err != nil {
		return nil, err
	}
	if err := l.travel(request, what); err != nil {
		return nil, err
	}
	response := reply.Result()
	response.Request = request
	return response, nil
}

// travel takes the time of one way. client-go holds a mutex during discovery and while it sends some
// events. Virtual time stands still while a goroutine waits for a mutex, so those take no time.
func (l *link) travel(request *http.Request, what string) error {
	path := request.URL.Path
	if !apiserver.IsDiscovery(path) && !strings.HasPrefix(path, "/apis/events.k8s.io/") {
		select {
		case <-time.After(l.network.delay(what)):
		case <-request.Context().Done():
		case <-l.life.Done():
		}
	}
	return cmp.Or(request.Context().Err(), l.life.Err())
}

// deliver turns an aborted handler into a broken connection, as net/http does.
func (l *link) deliver(w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // A panic's value is never wrapped.
			err = errCutOff
		} else if cause != nil {
			panic(cause)
		}
	}()
	l.server.ServeHTTP(w, r)
	return nil
}

// stream runs a watch until the client closes it or its process ends.
func (l *link) stream(request *http.Request) (*http.Response, error) {
	if err := l.life.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(request.Context())
	reader, writer := io.Pipe()
	forget := context.AfterFunc(l.life, cancel)
	context.AfterFunc(ctx, func() { _ = writer.Close() })
	w := &streamWriter{Writer: writer, header: http.Header{}, code: make(chan int, 1)}
	go func() {
		defer forget()
		defer cancel()
		defer close(w.code)
		_ = l.deliver(w, request.WithContext(ctx)) // The stream ends either way.
	}()
	code, answered := <-w.code
	if !answered {
		return nil, errCutOff
	}
	return &http.Response{StatusCode: code, Header: w.header, Body: streamBody{reader, cancel}, Request: request}, nil
}

type streamWriter struct {
	io.Writer

	header http.Header
	code   chan int
}

func (w *streamWriter) Header() http.Header  { return w.header }
func (w *streamWriter) WriteHeader(code int) { w.code <- code }

type streamBody struct {
	io.Reader

	cancel context.CancelFunc
}

func (b streamBody) Close() error {
	b.cancel()
	return nil
}
