package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// object is one version of a stored object. It never changes once it is stored.
type object struct {
	unstructured.Unstructured

	resource *resource
	json     []byte
	// decoded is the result of remembered.
	decoded runtime.Object
}

func (o *object) key() types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

// as returns the object in the form that the request accepts.
func (o *object) as(r *request) []byte {
	if !wantsMetadata(r) {
		return o.json
	}
	return fmt.Appendf(nil, `{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadata","metadata":%s}`, encode(o.Object["metadata"]))
}

func wantsMetadata(r *request) bool {
	return strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata")
}

// draft returns a copy to change.
func (o *object) draft() *object {
	return &object{Unstructured: *o.DeepCopy(), resource: o.resource}
}

// typed decodes a stored object.
func typed[T any](o *object) *T {
	value := new(T)
	utilruntime.Must(json.Unmarshal(o.json, value))
	return value
}

// remembered is typed for an object that every request needs. The lock must be held, and the result not changed.
func remembered[T any, P interface {
	*T
	runtime.Object
}](o *object) P {
	if o.decoded == nil {
		o.decoded = P(typed[T](o))
	}
	value, _ := o.decoded.(P)
	return value
}

func (s *Server) get(r *resource, key types.NamespacedName) (*object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.objects[r][key]; found != nil {
		return found, nil
	}
	return nil, apierrors.NewNotFound(r.groupResource(), key.Name)
}

// all returns the objects of a resource that match, in the order of their keys. The lock must be held.
func (s *Server) all(r *resource, matches func(*object) bool) []*object {
	found := slices.DeleteFunc(slices.Collect(maps.Values(s.objects[r])), func(o *object) bool { return !matches(o) })
	slices.SortFunc(found, func(a, b *object) int {
		return cmp.Or(strings.Compare(a.GetNamespace(), b.GetNamespace()), strings.Compare(a.GetName(), b.GetName()))
	})
	return found
}

func everything(*object) bool { return true }

// commit replaces old by next, either of which may be nil, and tells the watchers. The lock must be held.
func (s *Server) commit(old, next *object) {
	s.revision++
	last := next
	if next == nil {
		last = old.draft()
	}
	last.SetResourceVersion(strconv.FormatInt(s.revision, 10))
	last.json = encode(last.Object)
	if next == nil {
		delete(s.objects[last.resource], last.key())
	} else {
		s.objects[last.resource][last.key()] = last
	}
	s.publish(change{revision: s.revision, old: old, last: last, deleted: next == nil})
	s.collectGarbageAfter(old, next)
	s.mirrorEvent(next)
}

// list answers in one page, as a server does that serves from its cache.
func (s *Server) list(w http.ResponseWriter, r *request) error {
	matches, err := selectorOf(r)
	if err != nil {
		return err
	}
	s.mu.Lock()
	found, revision := s.all(r.resource, matches), s.revision
	s.mu.Unlock()
	items := make([][]byte, len(found))
	for i, o := range found {
		items[i] = o.as(r)
	}
	apiVersion, kind := r.resource.ToAPIVersionAndKind()
	if wantsMetadata(r) {
		apiVersion, kind = metav1.SchemeGroupVersion.String(), "PartialObjectMetadata"
	}
	fmt.Fprintf(w, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"%d"},"items":[%s]}`,
		apiVersion, kind, revision, bytes.Join(items, []byte(",")))
	return nil
}

// selectorOf returns the test for the request's namespace, labels and fields.
func selectorOf(r *request) (func(*object) bool, error) {
	byLabel, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	return func(o *object) bool {
		if r.key.Namespace != "" && o.GetNamespace() != r.key.Namespace {
			return false
		}
		values := fields.Set{}
		for _, requirement := range byField.Requirements() {
			values[requirement.Field], _, _ = unstructured.NestedString(o.Object, strings.Split(requirement.Field, ".")...)
		}
		return byField.Matches(values) && (byLabel.Empty() || byLabel.Matches(labels.Set(o.GetLabels())))
	}, nil
}
