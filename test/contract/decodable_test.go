package contract_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
)

// awkward are JSON values at and beyond the edges of Go's types.
var awkward = []string{
	`2147483647`,
	`2147483648`,
	`-2147483649`,
	`9999999999`,
	`1e30`,
	`0.5`,
	`true`,
	`""`,
	`"soon"`,
	`"1Gi"`,
	`"1e1.5"`,
	`"1e-.5"`,
	`"1.5.Gi"`,
	`"2026-01-02T03:04:05Z"`,
	`"2026-01-02t03:04:05z"`,
	`"2026-01-02T03:04:05+99:99"`,
	`"2026-01-02T03:04:05.123456Z"`,
	`"2026-02-30T03:04:05Z"`,
	`"90s"`,
	`"99999999999h"`,
}

// walk visits every field. wrap turns a value for the field into a whole object.
func walk(
	field apiextensions.JSONSchemaProps,
	path string,
	wrap func(string) string,
	visit func(apiextensions.JSONSchemaProps, string, func(string) string),
) {
	visit(field, path, wrap)
	for name, child := range field.Properties {
		walk(child, path+"."+name, func(value string) string { return wrap(fmt.Sprintf(`{%q:%s}`, name, value)) }, visit)
	}
	if field.Items != nil {
		walk(*field.Items.Schema, path+"[]", func(value string) string { return wrap("[" + value + "]") }, visit)
	}
	if field.AdditionalProperties != nil {
		walk(*field.AdditionalProperties.Schema, path+"{}", func(value string) string { return wrap(`{"key":` + value + "}") }, visit)
	}
}

func admits(t *testing.T, field apiextensions.JSONSchemaProps, value string) bool {
	t.Helper()
	var schema spec.Schema
	var parsed any
	content, err := json.Marshal(field)
	require.NoError(t, errors.Join(err, json.Unmarshal(content, &schema), json.Unmarshal([]byte(value), &parsed)))
	return validate.NewSchemaValidator(&schema, nil, "", strfmt.Default).Validate(parsed).IsValid()
}

func TestWhatASchemaAdmitsCanBeDecoded(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	for kind, crd := range shippedCRDs(t) {
		same := func(value string) string { return value }
		walk(
			*crd.Versions[0].Schema.OpenAPIV3Schema,
			kind,
			same,
			func(field apiextensions.JSONSchemaProps, path string, wrap func(string) string) {
				if field.Type == "object" || field.Type == "array" {
					return
				}
				for _, value := range awkward {
					object, err := scheme.New(v1alpha1.GroupVersion.WithKind(kind))
					require.NoError(t, err)
					err = json.Unmarshal([]byte(wrap(value)), object)
					decodable, tolerant := object.(deps.Decodable)
					if admits(t, field, value) {
						assert.True(t, err == nil && (!tolerant || decodable.SpecProblem() == ""), "%s admits %s: %v", path, value, err)
					}
					// An earlier schema admitted any number and any quantity.
					if (field.Format == "int32" || field.XIntOrString) && strings.HasPrefix(path, kind+".spec") {
						assert.NoError(t, err, "%s holds %s, and fails every list", path, value)
					}
				}
			},
		)
	}
}

func TestEverySpecHasALimitedSize(t *testing.T) {
	for kind, crd := range shippedCRDs(t) {
		root := crd.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		walk(root, kind+".spec", nil, func(field apiextensions.JSONSchemaProps, path string, _ func(string) string) {
			grows := field.Type == "string" && len(field.Enum) == 0 || field.Type == "array" || field.AdditionalProperties != nil
			assert.True(t, !grows || cmp.Or(field.MaxLength, field.MaxItems, field.MaxProperties) != nil, path)
		})
	}
}
