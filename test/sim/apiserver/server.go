// Package apiserver is a Kubernetes API server in memory, for the simulation. It speaks the real
// HTTP protocol, so that the operator's own clients and informers run against it unchanged.
//
// It has what the controllers rely on: optimistic locks, the status subresource, generations,
// patches, server-side apply, finalizers, garbage collection, watches, RBAC, the CRDs' schemas,
// webhooks and eviction. It evaluates no CEL, and validates and defaults few built-in fields.
// test/integration runs the same checks against it and against kube-apiserver.
package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Config sets up a Server.
type Config struct {
	// Seed decides the UIDs and the generated names.
	Seed uint64
	// Delay returns how long a piece of background work takes, such as the delivery of a watch event.
	Delay func(work string) time.Duration
	// Webhooks carries the calls to admission webhooks.
	Webhooks http.RoundTripper
	// Logs returns the last lines of a container's log, if its kubelet has one.
	Logs func(pod types.NamespacedName, container string, lines int) (string, bool)
}

// Server is an http.Handler. A request's bearer token is its user's name; one without is an administrator's,
// who may impersonate a user.
type Server struct {
	config Config

	mu       sync.Mutex
	revision int64
	objects  map[*resource]map[types.NamespacedName]*object
	history  map[*resource][]change
	watchers map[*resource][]*watcher
	// created counts the objects that each name has had, so that each gets a UID of its own.
	created map[string]int
	// denials are the requests that RBAC has refused.
	denials []string
}

// New returns a server that holds no objects, and serves the built-in kinds and Ballast's CRDs.
func New(config Config) *Server {
	s := &Server{
		config: config, created: map[string]int{},
		objects: map[*resource]map[types.NamespacedName]*object{},
		history: map[*resource][]change{}, watchers: map[*resource][]*watcher{},
	}
	for _, r := range resources() {
		s.objects[r] = map[types.NamespacedName]*object{}
	}
	return s
}

// request is an HTTP request for a resource.
type request struct {
	*http.Request

	resource    *resource
	key         types.NamespacedName
	subresource string
	verb, user  string
	body        []byte
	replyHeader http.Header
}

func (r *request) dryRun() bool { return r.URL.Query().Has("dryRun") }

func (s *Server) ServeHTTP(w http.ResponseWriter, httpRequest *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if serveDiscovery(w, httpRequest.URL.Path) {
		return
	}
	r, err := parse(httpRequest)
	if err == nil {
		r.replyHeader = w.Header()
		err = s.authorize(r)
	}
	if err == nil {
		err = s.serve(w, r)
	}
	if err != nil {
		writeError(w, err)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *request) (err error) {
	var result *object
	switch {
	case r.subresource == "eviction":
		return s.evict(w, r)
	case r.subresource == "log":
		return s.tailLog(w, r)
	case r.subresource != "" && (r.subresource != "status" || !r.resource.hasStatus):
		return apierrors.NewNotFound(r.resource.groupResource(), r.key.Name+"/"+r.subresource)
	case r.verb == "watch":
		return s.watch(w, r)
	case r.verb == "list":
		return s.list(w, r)
	case r.verb == "deletecollection":
		return s.deleteCollection(w, r)
	case r.verb == "get":
		result, err = s.get(r.resource, r.key)
	case r.verb == "create":
		result, err = s.create(r)
	case r.verb == "update":
		result, err = s.update(r)
	case r.verb == "patch":
		result, err = s.patch(r)
	default:
		result, err = s.delete(r)
	}
	if err == nil {
		_, _ = w.Write(result.as(r))
	}
	return err
}

func parse(httpRequest *http.Request) (*request, error) {
	r := &request{Request: httpRequest, user: strings.TrimPrefix(httpRequest.Header.Get("Authorization"), "Bearer ")}
	if r.user == "" {
		r.user = r.Header.Get(authenticationv1.ImpersonateUserHeader)
	}
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	if parts[0] == "api" {
		parts = append([]string{"apis", ""}, parts[1:]...)
	}
	if len(parts) < 4 {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, r.URL.Path)
	}
	group, parts := parts[1], parts[3:]
	if len(parts) > 2 && parts[0] == "namespaces" {
		r.key.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	if r.resource = resourceNamed(group, parts[0]); r.resource == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: group, Resource: parts[0]}, "")
	}
	r.key.Name, r.subresource = parts[1], parts[2]
	r.verb = verbOf(r)
	var err error
	if r.Body != nil {
		r.body, err = io.ReadAll(r.Body)
	}
	return r, err
}

func verbOf(r *request) string {
	switch {
	case r.Method == http.MethodPost:
		return "create"
	case r.Method == http.MethodPut:
		return "update"
	case r.key.Name != "":
		return strings.ToLower(r.Method)
	case r.Method == http.MethodDelete:
		return "deletecollection"
	case r.URL.Query().Get("watch") == "true":
		return "watch"
	}
	return "list"
}

func writeError(w http.ResponseWriter, err error) {
	failure, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		failure = apierrors.NewBadRequest(err.Error())
	}
	writeStatus(w, failure.ErrStatus)
}

func writeStatus(w http.ResponseWriter, status metav1.Status) {
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	if details := status.Details; details != nil && details.RetryAfterSeconds > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(details.RetryAfterSeconds))
	}
	w.WriteHeader(int(status.Code))
	_, _ = w.Write(encode(status))
}

// encode is for values that came from JSON or are API types, which always encode.
func encode[T any](value T) []byte {
	content, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return content
}
