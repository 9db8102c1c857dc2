package apiserver

import (
	"fmt"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

func (s *Server) patch(r *request) (*object, error) {
	kind := types.PatchType(r.Header.Get("Content-Type"))
	if kind == types.ApplyYAMLPatchType {
		return s.apply(r)
	}
	return s.change(r, func(old *object) (*object, error) {
		patched, err := applyPatch(kind, old, r.body)
		if err != nil {
			return nil, err
		}
		return decode(r.resource, patched)
	})
}

func applyPatch(kind types.PatchType, old *object, patch []byte) ([]byte, error) {
	switch kind {
	case types.MergePatchType:
		return jsonpatch.MergePatch(old.json, patch)
	case types.JSONPatchType:
		operations, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil, err
		}
		return operations.Apply(old.json)
	case types.StrategicMergePatchType:
		prototype, err := scheme.Scheme.New(old.resource.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		return strategicpatch.StrategicMergePatch(old.json, patch, prototype)
	default:
		return nil, fmt.Errorf("the patch type %q is not supported", kind)
	}
}

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// apply is server-side apply. Only appliers own fields here: other writes are not tracked.
func (s *Server) apply(r *request) (*object, error) {
	content, err := yaml.YAMLToJSON(r.body)
	if err != nil {
		return nil, err
	}
	applied, err := decode(r.resource, content)
	if err != nil {
		return nil, err
	}
	merge := func(old *object) (*object, error) { return mergeApplied(r, old, applied) }
	result, err := s.change(r, merge)
	if !apierrors.IsNotFound(err) || r.subresource != "" {
		return result, err
	}
	blank := &object{resource: r.resource}
	blank.SetGroupVersionKind(r.resource.GroupVersionKind)
	if result, err = merge(blank); err != nil {
		return nil, err
	}
	creation := *r
	creation.verb = "create"
	if err := s.authorize(&creation); err != nil {
		return nil, err
	}
	return s.insert(r, result)
}

func mergeApplied(r *request, old, applied *object) (*object, error) {
	converter, kind := managedfields.NewDeducedTypeConverter(), r.resource.GroupVersionKind
	if r.resource.schema == nil {
		converter = builtInTypes()
	}
	manager, err := managedfields.NewDefaultFieldManager(converter, oneVersion{}, oneVersion{}, oneVersion{},
		kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	merged, err := manager.Apply(old.DeepCopy(), applied.DeepCopy(), query.Get("fieldManager"), query.Get("force") == "true")
	if err != nil {
		return nil, err
	}
	return decode(r.resource, encode(merged))
}

// oneVersion is what a field manager needs of a scheme, for kinds that have only one version.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(kind)
	return blank, nil
}
