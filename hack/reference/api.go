package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	apiext "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiext.JSONSchemaProps

// definesType matches the comment that a field without one inherits from its Go type.
var definesType = regexp.MustCompile(`^[A-Z]\w*[A-Z][a-z]+ is `)

// kubernetesTypes are known by some of their fields, and left to Kubernetes' own reference.
var kubernetesTypes = []struct {
	name   string
	fields []string
}{
	{"Condition", []string{"lastTransitionTime", "reason", "status", "type"}},
	{"LabelSelector", []string{"matchExpressions", "matchLabels"}},
	{"PersistentVolumeClaimSpec", []string{"accessModes", "dataSourceRef", "volumeMode"}},
	{"ResourceRequirements", []string{"limits", "requests"}},
	{"Toleration", []string{"effect", "tolerationSeconds"}},
}

func readCRDs(dir string) ([]apiext.CustomResourceDefinition, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	crds := make([]apiext.CustomResourceDefinition, len(files))
	for i, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err == nil {
			err = yaml.UnmarshalStrict(content, &crds[i])
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", file.Name(), err)
		}
		if versions := len(crds[i].Spec.Versions); versions != 1 {
			return nil, fmt.Errorf("%s has %d versions, and the reference can show only one", file.Name(), versions)
		}
	}
	return crds, nil
}

func apiPage(crds []apiext.CustomResourceDefinition) *page {
	p := newPage("API reference")
	p.block("A field in **bold** is required wherever its parent is set. `[]` marks the items of a list, and `.*` the values of a map. " +
		"Kubernetes' own types are only named: `kubectl explain` shows their fields.")
	var index [][]string
	for _, crd := range crds {
		version := crd.Spec.Versions[0]
		index = append(index, []string{
			link(crd.Spec.Names.Kind), code(strings.Join(crd.Spec.Names.ShortNames, "`, `")),
			summary(crd.Spec.Names.Kind, version.Schema.OpenAPIV3Schema.Description),
		})
	}
	p.table([]string{"Kind", "Short name", "Purpose"}, index)

	var fields fieldLister
	for _, crd := range crds {
		version := crd.Spec.Versions[0]
		root := *version.Schema.OpenAPIV3Schema
		fields.kind = crd.Spec.Names.Kind
		p.block("## %s", fields.kind)
		p.block("`%s/%s`, %s. %s", crd.Spec.Group, version.Name, strings.ToLower(string(crd.Spec.Scope)), meaning(fields.kind, root))
		for _, part := range []string{"spec", "status"} {
			if enforced := rules(root.Properties[part]); enforced != "" {
				p.block("%s", enforced)
			}
			fields.part = part
			p.table([]string{code(part), "Type", "Meaning"}, fields.rows("", root.Properties[part]))
		}
	}
	return p
}

// fieldLister flattens schemas into rows. It spells out each nested object only once, and
// fields that have only a name and a type share a row.
type fieldLister struct {
	kind, part string
	listed     []listedObject
}

type listedObject struct {
	properties map[string]schema
	place      string
}

func (l *fieldLister) rows(prefix string, object schema) (rows [][]string) {
	var plain [][]string
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, label := object.Properties[name], code(prefix+name)
		if slices.Contains(object.Required, name) {
			label = "**" + label + "**"
		}
		element, suffix := elementOf(field)
		if kubernetesType(field) != "" && strings.HasPrefix(field.Description, kubernetesType(field)) {
			field.Description = ""
		}
		text := meaning(name, field)
		if suffix != "" {
			text += " " + strings.Join(limits(element), " ")
		}
		var nested [][]string
		if len(element.Properties) > 0 && kubernetesType(element) == "" {
			same := slices.IndexFunc(l.listed, func(other listedObject) bool { return reflect.DeepEqual(other.properties, element.Properties) })
			if same >= 0 && len(element.Properties) > 2 {
				text += " Fields as in " + l.listed[same].place + "."
			} else {
				l.listed = append(l.listed, listedObject{element.Properties, link(l.kind) + " " + code(l.part+"."+prefix+name)})
				nested = l.rows(prefix+name+suffix+".", element)
			}
		}
		row := []string{label, typeOf(field), strings.Join(strings.Fields(text), " ")}
		if row[2] != "" || len(nested) > 0 {
			rows = append(append(rows, row), nested...)
		} else if i := slices.IndexFunc(plain, func(other []string) bool { return other[1] == row[1] }); i >= 0 {
			plain[i][0] += ", " + label
		} else {
			plain = append(plain, row)
		}
	}
	return append(rows, plain...)
}

// elementOf looks through lists and maps.
func elementOf(field schema) (element schema, suffix string) {
	switch {
	case field.Items != nil:
		element, suffix = elementOf(*field.Items.Schema)
		return element, "[]" + suffix
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		element, suffix = elementOf(*field.AdditionalProperties.Schema)
		return element, ".*" + suffix
	}
	return field, ""
}

func kubernetesType(object schema) string {
	for _, known := range kubernetesTypes {
		if !slices.ContainsFunc(known.fields, func(name string) bool { return object.Properties[name].Type == "" }) {
			return known.name
		}
	}
	return ""
}

func typeOf(field schema) string {
	switch {
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	case field.XIntOrString:
		return "integer or string"
	case field.Format == "date-time":
		return "time"
	}
	return cmp.Or(kubernetesType(field), field.Type)
}

func meaning(name string, field schema) string {
	return strings.TrimSpace(summary(name, field.Description) + " " + strings.Join(limits(field), " "))
}

// summary drops the Go name that a comment starts with: "Abort cancels it" becomes "Cancels it".
func summary(name, description string) string {
	text := prose(description)
	if text != "" && !strings.HasSuffix(text, ".") {
		text += "."
	}
	first, rest, found := strings.Cut(text, " ")
	if !found || !strings.EqualFold(first, name) && !definesType.MatchString(text) || strings.HasPrefix(rest, "and ") {
		return text
	}
	if verb, after, _ := strings.Cut(rest, " "); (verb == "is" || verb == "are") && after != "" {
		rest = after
	}
	letters := []rune(rest)
	if word, _, _ := strings.Cut(rest, " "); word == strings.ToLower(word) {
		letters[0] = unicode.ToUpper(letters[0])
	}
	return string(letters)
}

// limits says what the API server enforces or fills in.
func limits(field schema) (sentences []string) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	literal := func(value apiext.JSON) string { return code(cmp.Or(strings.Trim(string(value.Raw), `"`), `""`)) }
	if len(field.Enum) > 0 {
		var values []string
		for _, value := range field.Enum {
			values = append(values, literal(value))
		}
		say("One of %s.", strings.Join(values, ", "))
	}
	if field.Default != nil {
		say("Default %s.", literal(*field.Default))
	}
	sentences = slices.Concat(sentences, bounds(field.Minimum, field.Maximum, ""), bounds(field.MinItems, field.MaxItems, " items"),
		bounds(field.MinProperties, field.MaxProperties, " entries"), bounds(field.MinLength, field.MaxLength, " characters"))
	if field.Pattern != "" && !field.XIntOrString {
		say("Matches %s.", code(field.Pattern))
	}
	return append(sentences, rules(field))
}

// rules tells a field's CEL rules by their messages.
func rules(field schema) string {
	var all []string
	for _, rule := range field.XValidations {
		switch subject := strings.TrimPrefix(rule.FieldPath, "."); {
		case rule.Rule == "self == oldSelf":
			all = append(all, "immutable")
		case rule.Message == "":
			all = append(all, code(rule.Rule))
		default:
			all = append(all, prose(code(subject)+" "+strings.TrimPrefix(rule.Message, subject)))
		}
	}
	switch text := strings.Join(all, "; "); text {
	case "":
		return ""
	case "immutable", "is immutable":
		return "Immutable."
	default:
		return "Enforced: " + text + "."
	}
}

func bounds[T int64 | float64](least, most *T, unit string) []string {
	number := func(value *T) string { return strconv.FormatFloat(float64(*value), 'f', -1, 64) }
	switch {
	case least != nil && most != nil:
		return []string{number(least) + " to " + number(most) + unit + "."}
	case least != nil && *least == 1 && unit != "":
		return []string{"Not empty."}
	case least != nil:
		return []string{"At least " + number(least) + unit + "."}
	case most != nil:
		return []string{"At most " + number(most) + unit + "."}
	}
	return nil
}
