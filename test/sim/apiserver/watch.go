package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// historyLength is how many changes of one resource a watch can catch up on.
const historyLength = 256

// change is one write.
type change struct {
	revision int64
	// old is nil for a creation. last is the new version, or the final one of a deleted object.
	old, last *object
	deleted   bool
}

type event struct {
	kind   watch.EventType
	object *object
	due    time.Time
}

type watcher struct {
	// name tells the watchers apart, so that each has delays of its own.
	name    string
	matches func(*object) bool
	// pending is guarded by the server's lock.
	pending []event
	wake    chan struct{}
}

// publish hands a change to the watchers. The lock must be held.
func (s *Server) publish(c change) {
	r := c.last.resource
	s.history[r] = append(s.history[r], c)[max(len(s.history[r])+1-historyLength, 0):]
	for _, w := range s.watchers[r] {
		s.offer(w, c)
	}
}

func (s *Server) offer(w *watcher, c change) {
	matched, matches := c.old != nil && w.matches(c.old), !c.deleted && w.matches(c.last)
	kind := watch.Modified
	switch {
	case !matched && !matches:
		return
	case !matched:
		kind = watch.Added
	case !matches:
		kind = watch.Deleted
	}
	w.pending = append(w.pending, event{kind, c.last, time.Now().Add(s.config.Delay(w.name))})
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (s *Server) watch(response http.ResponseWriter, r *request) error {
	matches, err := selectorOf(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	w := &watcher{
		name:    r.UserAgent() + r.URL.Path + query.Get("labelSelector") + query.Get("fieldSelector") + r.Header.Get("Accept"),
		matches: matches, wake: make(chan struct{}, 1),
	}
	if err := s.subscribe(w, r); err != nil {
		return err
	}
	defer s.unsubscribe(w, r.resource)
	response.WriteHeader(http.StatusOK)
	for {
		s.mu.Lock()
		events := w.pending
		w.pending = nil
		s.mu.Unlock()
		for _, e := range events {
			// Each event has an instant of its own, so that its handlers have run before the next one comes.
			select {
			case <-time.After(max(time.Until(e.due), time.Nanosecond)):
			case <-r.Context().Done():
				return nil
			}
			fmt.Fprintf(response, `{"type":%q,"object":%s}`+"\n", e.kind, e.object.as(r))
		}
		select {
		case <-w.wake:
		case <-r.Context().Done():
			return nil
		}
	}
}

// subscribe starts a watcher with the objects that exist, or with the changes since its resource version.
func (s *Server) subscribe(w *watcher, r *request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	since, _ := strconv.ParseInt(r.URL.Query().Get("resourceVersion"), 10, 64) // Without one it is zero.
	initial, history := r.URL.Query().Get("sendInitialEvents") == "true", s.history[r.resource]
	due := time.Now().Add(s.config.Delay(w.name))
	switch {
	case since == 0 || initial:
		for _, o := range s.all(r.resource, w.matches) {
			w.pending = append(w.pending, event{watch.Added, o, due})
		}
	case len(history) == historyLength && since < history[0].revision:
		return apierrors.NewResourceExpired("too old resource version")
	default:
		for _, c := range history {
			if c.revision > since {
				s.offer(w, c)
			}
		}
	}
	if initial {
		end := &object{}
		end.SetGroupVersionKind(r.resource.GroupVersionKind)
		end.SetResourceVersion(strconv.FormatInt(s.revision, 10))
		end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		end.json = encode(end.Object)
		w.pending = append(w.pending, event{watch.Bookmark, end, due})
	}
	s.watchers[r.resource] = append(s.watchers[r.resource], w)
	return nil
}

func (s *Server) unsubscribe(w *watcher, r *resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[r] = slices.DeleteFunc(s.watchers[r], func(other *watcher) bool { return other == w })
}
