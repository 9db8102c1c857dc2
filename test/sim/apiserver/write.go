package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/uuid"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")
	// errRaced means that the object changed while a webhook was being asked about it.
	errRaced = errors.New("raced")
)

func decode(r *resource, content []byte) (*object, error) {
	o := &object{resource: r}
	if err := json.Unmarshal(content, &o.Object); err != nil {
		return nil, err
	}
	o.SetGroupVersionKind(r.GroupVersionKind)
	return o, nil
}

func (s *Server) create(r *request) (*object, error) {
	next, err := decode(r.resource, r.body)
	if err != nil {
		return nil, err
	}
	if next.GetResourceVersion() != "" {
		return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
	}
	return s.insert(r, next)
}

func (s *Server) insert(r *request, next *object) (*object, error) {
	next.SetNamespace(r.key.Namespace)
	if err := s.checkNamespace(next); err != nil {
		return nil, err
	}
	s.identify(next)
	if next.resource.hasStatus && next.GetKind() != "Node" {
		delete(next.Object, "status")
	}
	if next.resource.hasGeneration {
		next.SetGeneration(1)
	}
	if err := s.admit(r, nil, next); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[r.resource][next.key()] != nil {
		return nil, apierrors.NewAlreadyExists(r.resource.groupResource(), next.GetName())
	}
	if next.json = encode(next.Object); !r.dryRun() {
		s.commit(nil, next)
	}
	return next, nil
}

func (s *Server) checkNamespace(o *object) error {
	if !o.resource.namespaced {
		return nil
	}
	namespace, err := s.get(resourceNamed("", "namespaces"), types.NamespacedName{Name: o.GetNamespace()})
	if err == nil && namespace.GetDeletionTimestamp() != nil {
		return apierrors.NewForbidden(o.resource.groupResource(), o.GetName(),
			fmt.Errorf("unable to create new content in namespace %s because it is being terminated", o.GetNamespace()))
	}
	return err
}

// identify gives a new object its UID, its time of creation and, if it asks for one, its name. They
// depend on the seed and on the name alone, and so not on the order of unrelated writes.
func (s *Server) identify(o *object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stem := fmt.Sprint(s.config.Seed, o.GetKind(), o.key(), o.GetGenerateName())
	s.created[stem]++
	uid := uuid.NewSHA1(uuid.Nil, fmt.Append(nil, stem, s.created[stem])).String()
	if o.GetName() == "" && o.GetGenerateName() != "" {
		o.SetName(fmt.Sprintf("%.58s%.5s", o.GetGenerateName(), uid))
	}
	// An event is named after its nanosecond, and virtual time stands still between two of them.
	if o.GetKind() == "Event" && s.objects[o.resource][o.key()] != nil {
		o.SetName(fmt.Sprint(o.GetName(), "-", s.created[stem]))
	}
	o.SetUID(types.UID(uid))
	o.SetCreationTimestamp(metav1.Now())
	o.SetDeletionTimestamp(nil)
}

func (s *Server) update(r *request) (*object, error) {
	return s.change(r, func(*object) (*object, error) {
		next, err := decode(r.resource, r.body)
		if err == nil && r.resource.schema != nil && next.GetResourceVersion() == "" {
			return nil, invalid(next, field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
		}
		return next, err
	})
}

// change stores what edit makes of the present object.
func (s *Server) change(r *request, edit func(old *object) (*object, error)) (*object, error) {
	for {
		old, err := s.get(r.resource, r.key)
		if err != nil {
			return nil, err
		}
		next, err := edit(old)
		if err != nil {
			return nil, err
		}
		if next, err = s.replace(r, old, next); !errors.Is(err, errRaced) {
			return next, err
		}
	}
}

func (s *Server) replace(r *request, old, next *object) (*object, error) {
	stale := next.GetResourceVersion() != "" && next.GetResourceVersion() != old.GetResourceVersion()
	if stale || next.GetUID() != "" && next.GetUID() != old.GetUID() {
		return nil, apierrors.NewConflict(r.resource.groupResource(), r.key.Name, errModified)
	}
	next = writablePart(r, old, next)
	if err := s.admit(r, old, next); err != nil {
		return nil, err
	}
	if r.resource.hasGeneration && !reflect.DeepEqual(specOf(old), specOf(next)) {
		next.SetGeneration(old.GetGeneration() + 1)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.objects[r.resource][r.key] != old:
		return nil, errRaced
	case reflect.DeepEqual(old.Object, next.Object):
		return old, nil
	case r.dryRun():
		next.json = encode(next.Object)
	case readyToGo(next):
		next.json = encode(next.Object)
		s.commit(old, nil)
	default:
		s.commit(old, next)
	}
	return next, nil
}

// writablePart returns old with those of next's changes that the request may make.
func writablePart(r *request, old, next *object) *object {
	if r.subresource == "status" {
		result := old.draft()
		copyField(result.Object, next.Object, "status")
		return result
	}
	if r.resource.hasStatus {
		copyField(next.Object, old.draft().Object, "status")
	}
	next.SetName(old.GetName())
	for _, name := range []string{
		"namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	} {
		copyField(metadataOf(next), metadataOf(old), name)
	}
	return next
}

func metadataOf(o *object) map[string]any {
	metadata, _ := o.Object["metadata"].(map[string]any)
	return metadata
}

func copyField(to, from map[string]any, name string) {
	delete(to, name)
	if value, ok := from[name]; ok {
		to[name] = value
	}
}

func specOf(o *object) map[string]any {
	spec := maps.Clone(o.Object)
	delete(spec, "metadata")
	delete(spec, "status")
	return spec
}

// checkMetadata applies the rules for names, labels, annotations, owners and finalizers.
func checkMetadata(old, next *object) field.ErrorList {
	path, name := field.NewPath("metadata"), apivalidation.NameIsDNSSubdomain
	if next.resource.Group == "rbac.authorization.k8s.io" || next.resource.Kind == "Event" {
		name = func(string, bool) []string { return nil }
	}
	problems := apivalidation.ValidateObjectMetaAccessor(next, next.resource.namespaced, name, path)
	isNew := func(finalizer string) bool { return !slices.Contains(old.GetFinalizers(), finalizer) }
	if old != nil && old.GetDeletionTimestamp() != nil && slices.ContainsFunc(next.GetFinalizers(), isNew) {
		problems = append(problems, field.Forbidden(path.Child("finalizers"), "no new finalizers can be added if the object is being deleted"))
	}
	return problems
}

func invalid(o *object, problems ...*field.Error) error {
	return apierrors.NewInvalid(o.resource.GroupKind(), o.GetName(), problems)
}
