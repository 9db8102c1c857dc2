// Command crdlimits tightens the generated CRDs, so that the API server stores nothing that the Go types cannot decode, and no spec of
// unbounded size. controller-gen does neither by itself. A limit that a marker has set stays.
package main

import (
	"cmp"
	"log"
	"math"
	"os"
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	maxLength = 4096
	maxItems  = 1024
	// Kubernetes' own pattern lets through fractional exponents, which do not parse, and huge ones, which take minutes to.
	quantity = `^[+-]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$`
	// The format date-time also takes lower case, and offsets that Go refuses.
	timestamp = `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	// A MicroTime decodes only with exactly six decimals.
	microTimestamp = `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	// This is how Go prints a duration of up to 228 years.
	duration = `^(1?\d{1,6}h)?(\d{1,2}m)?\d{1,3}(\.\d+)?[mµn]?s$`
)

func main() {
	for _, file := range os.Args[1:] {
		if err := rewrite(file); err != nil {
			log.Fatalf("%s: %v", file, err)
		}
	}
}

func rewrite(file string) error {
	content, err := os.ReadFile(file) //nolint:gosec // The Makefile names the files.
	if err != nil {
		return err
	}
	var crd struct {
		metav1.TypeMeta `json:",inline"`

		Metadata metav1.ObjectMeta                            `json:"metadata"`
		Spec     apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
	}
	if err := yaml.UnmarshalStrict(content, &crd); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return err
	}
	kind := scheme.KnownTypes(v1alpha1.GroupVersion)[crd.Spec.Names.Kind]
	for _, version := range crd.Spec.Versions {
		parts := version.Schema.OpenAPIV3Schema.Properties
		for name, part := range parts {
			tighten(&part, fieldType(kind, name), name == "spec")
			parts[name] = part
		}
	}
	if content, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte("---\n"), content...), 0o600) //nolint:gosec // As above.
}

// tighten leaves sizes in a status alone, since Ballast writes those itself.
func tighten(field *apiextensionsv1.JSONSchemaProps, goType reflect.Type, inSpec bool) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch {
	case goType == reflect.TypeFor[metav1.MicroTime]():
		field.Pattern = microTimestamp
	case goType == reflect.TypeFor[metav1.Duration]():
		field.Pattern = duration
	case field.XIntOrString:
		field.Pattern = quantity
	case field.Format == "date-time":
		field.Pattern = timestamp
	case field.Format == "int32":
		field.Minimum, field.Maximum = cmp.Or(field.Minimum, new(float64(math.MinInt32))), cmp.Or(field.Maximum, new(float64(math.MaxInt32)))
	case !inSpec:
	case field.Type == "string" && len(field.Enum) == 0:
		field.MaxLength = cmp.Or(field.MaxLength, new(int64(maxLength)))
	case field.Type == "array":
		field.MaxItems = cmp.Or(field.MaxItems, new(int64(maxItems)))
	case field.AdditionalProperties != nil:
		field.MaxProperties = cmp.Or(field.MaxProperties, new(int64(maxItems)))
	}
	for name, child := range field.Properties {
		tighten(&child, fieldType(goType, name), inSpec)
		field.Properties[name] = child
	}
	if field.Items != nil {
		tighten(field.Items.Schema, goType.Elem(), inSpec)
	}
	if field.AdditionalProperties != nil {
		tighten(field.AdditionalProperties.Schema, goType.Elem(), inSpec)
	}
}

// fieldType finds a struct's field by its name in JSON.
func fieldType(parent reflect.Type, name string) reflect.Type {
	for _, field := range reflect.VisibleFields(parent) {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
			return field.Type
		}
	}
	log.Fatalf("%s has no field %s", parent, name)
	return nil
}
