package contract_test

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/deploy"
	"github.com/ballast-storage/ballast/test/prereq"
)

// loosened lists the fields that simplyblock's schema freezes and Ballast's does not.
var loosened = map[string]string{
	"StoragePool.spec.storageClassParameters": "changing them must not require deleting the pool",
	"BackupPolicy.spec.schedule":              "a policy is editable",
	"BackupPolicy.spec.maxAge":                "a policy is editable",
	"BackupPolicy.spec.maxVersions":           "a policy is editable",
}

func table(t *testing.T, name string) [][]string {
	t.Helper()
	content, err := os.ReadFile(prereq.Shared(t, "simplyblock/"+name))
	require.NoError(t, err)
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(string(content), `"`, "'")))
	reader.Comma, reader.FieldsPerRecord = '\t', -1
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func shippedCRDs(t *testing.T) map[string]apiextensions.CustomResourceDefinitionSpec {
	t.Helper()
	files, err := fs.Glob(deploy.FS, "crd/*.yaml")
	require.NoError(t, err)
	crds := map[string]apiextensions.CustomResourceDefinitionSpec{}
	for _, file := range files {
		content, err := deploy.FS.ReadFile(file)
		require.NoError(t, err)
		var crd apiextensions.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal(content, &crd))
		crds[crd.Spec.Names.Kind] = crd.Spec
	}
	require.NotEmpty(t, crds)
	return crds
}

func TestKindsKeepTheirNamesAndColumns(t *testing.T) {
	crds := shippedCRDs(t)
	for _, row := range table(t, "crd-kinds.tsv") {
		crd, shipped := crds[row[0]]
		if !shipped {
			continue
		}
		names := []string{crd.Names.Plural, strings.Join(crd.Names.ShortNames, ","), string(crd.Scope)}
		assert.Equal(t, row[1:4], names)
		var columns []string
		for _, column := range crd.Versions[0].AdditionalPrinterColumns {
			columns = append(columns, fmt.Sprint(column.Name, "=", column.JSONPath, " ", column.Type, " ", column.Priority > 0))
		}
		for i, column := range strings.FieldsFunc(row[4], func(r rune) bool { return r == ';' }) {
			name, _, _ := strings.Cut(column, "=")
			assert.Contains(t, columns,
				fmt.Sprint(column, " ", strings.Split(row[5], ";")[i], " ", slices.Contains(strings.Split(row[6], ";"), name)), row[0])
		}
	}
}

// descend follows a path such as .spec.nodeConfigs{}.deviceNames to a field and its parent.
func descend(schema apiextensions.JSONSchemaProps, path string) (field, parent apiextensions.JSONSchemaProps, name string, found bool) {
	field = schema
	for segment := range strings.SplitSeq(path[1:], ".") {
		parent, name = field, strings.TrimRight(segment, "[]{}")
		if field, found = parent.Properties[name]; !found {
			break
		}
		if strings.HasSuffix(segment, "[]") {
			field = *field.Items.Schema
		} else if strings.HasSuffix(segment, "{}") {
			field = *field.AdditionalProperties.Schema
		}
	}
	return field, parent, name, found
}

func typeOf(field apiextensions.JSONSchemaProps) string {
	switch {
	case field.XIntOrString:
		return "int-or-string"
	case field.Items != nil:
		return "[]" + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map[string]" + typeOf(*field.AdditionalProperties.Schema)
	case field.Format != "":
		return field.Type + "(" + field.Format + ")"
	}
	return field.Type
}

// addedValues are what Ballast's enums have beyond simplyblock's.
var addedValues = map[string]string{
	"StorageClusterOps.spec.action": ",upgrade",
	"StorageNodeOps.spec.action":    ",remove-device,replace-device",
}

// madeOptional are required in simplyblock's CRDs. An import from a bucket has no use for them.
var madeOptional = []string{"BackupImport.spec.sourceBackupID", "BackupImport.spec.sourceClusterName"}

func TestStoredObjectsStayValid(t *testing.T) {
	crds := shippedCRDs(t)
	for _, row := range table(t, "crd-fields.tsv") {
		crd, shipped := crds[row[0]]
		if !shipped || row[1] == "." {
			continue
		}
		id, validation := row[0]+row[1], row[6]
		field, parent, name, found := descend(*crd.Versions[0].Schema.OpenAPIV3Schema, row[1])
		if !assert.True(t, found, id) {
			continue
		}
		assert.Equal(t, row[2], typeOf(field), id)
		assert.Equal(t, row[3] == "yes" && !slices.Contains(madeOptional, id), slices.Contains(parent.Required, name), "%s: required", id)
		if row[4] != "" && assert.NotNil(t, field.Default, id) {
			assert.Equal(t, strings.ReplaceAll(row[4], "'", `"`), string(field.Default.Raw), id)
		}
		var values []string
		for _, value := range field.Enum {
			values = append(values, strings.Trim(string(value.Raw), `"`))
		}
		assert.Equal(t, row[5]+addedValues[id], strings.Join(values, ","), id)
		assert.Equal(t, strings.Contains(validation, "pattern="+field.Pattern) && field.Pattern != "",
			strings.HasPrefix(validation, "pattern="), "%s: pattern", id)

		frozen := slices.ContainsFunc(field.XValidations, func(r apiextensions.ValidationRule) bool { return r.Rule == "self == oldSelf" })
		kept := slices.ContainsFunc(parent.XValidations, func(r apiextensions.ValidationRule) bool {
			return strings.HasPrefix(r.Rule, "!has(oldSelf."+name+")")
		})
		assert.Equal(t, strings.Contains(validation, "immutable") && loosened[id] == "", frozen, "%s: immutable", id)
		assert.Equal(t, strings.Contains(validation, "set") && frozen, kept, "%s: cannot be unset", id)
	}
}
