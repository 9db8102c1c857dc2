package apiserver

import (
	"reflect"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// normalizeCustom prunes a custom resource and fills in its defaults.
func normalizeCustom(o *object) {
	pruning.Prune(o.Object, o.resource.schema, true)
	applyDefaults(o.Object, o.resource.schema)
}

// applyDefaults also drops nulls. The API server's own function for this would bring in all of CEL.
func applyDefaults(value any, schema *structuralschema.Structural) {
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			if value[name] == nil && property.Default.Object != nil {
				value[name] = runtime.DeepCopyJSONValue(property.Default.Object)
			}
			if value[name] == nil {
				delete(value, name)
			} else {
				applyDefaults(value[name], &property)
			}
		}
	case []any:
		for _, item := range value {
			applyDefaults(item, schema.Items)
		}
	}
}

// checkCustom validates what a write changes against the CRD's OpenAPI schema.
func checkCustom(old, next *object) field.ErrorList {
	var before map[string]any
	if old != nil {
		before = old.Object
	}
	problems := checkChanges(nil, openAPISchemas()[next.resource], before, next.Object)
	return append(problems, listtype.ValidateListSetsAndMaps(nil, next.resource.schema, next.Object)...)
}

// checkChanges skips the fields that are as they were, as the API server's ratcheting does.
func checkChanges(path *field.Path, schema *spec.Schema, before, after map[string]any) (problems field.ErrorList) {
	for _, name := range schema.Required {
		if after[name] == nil {
			problems = append(problems, field.Required(path.Child(name), ""))
		}
	}
	for name, value := range after {
		property, known := schema.Properties[name]
		if !known || reflect.DeepEqual(before[name], value) {
			continue
		}
		if fields, isObject := value.(map[string]any); isObject && len(property.Properties) > 0 {
			fieldsBefore, _ := before[name].(map[string]any)
			problems = append(problems, checkChanges(path.Child(name), &property, fieldsBefore, fields)...)
			continue
		}
		for _, err := range validate.NewSchemaValidator(&property, nil, name, strfmt.Default).Validate(value).Errors {
			problems = append(problems, field.Invalid(path.Child(name), field.OmitValueType{}, err.Error()))
		}
	}
	return problems
}

var openAPISchemas = sync.OnceValue(func() map[*resource]*spec.Schema {
	schemas := map[*resource]*spec.Schema{}
	for _, r := range resources() {
		if r.schema != nil {
			schemas[r] = r.schema.ToKubeOpenAPI()
		}
	}
	return schemas
})
