package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"

	apiext "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiext.JSONSchemaProps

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
		p.block("`%s/%s`, %s. %s", crd.Spec.Group, version.Name, strings.ToLower(string(crd.Spec.Scope)), meaning("", root))
		for _, part := range []string{"spec", "status"} {
			if rules := limits(schema{XValidations: root.Properties[part].XValidations}); len(rules) > 0 {
				p.block("In `%s`: %s", part, strings.Join(rules, " "))
			}
			fields.part = part
			p.table([]string{code(part), "Type", "Meaning"}, fields.rows("", root.Properties[part]))
		}
	}
	return p
}

// fieldLister flattens schemas into rows. It spells out each nested object only once.
type fieldLister struct {
	kind, part string
	listed     []listedObject
}

type listedObject struct {
	properties map[string]schema
	place      string
}

func (l *fieldLister) rows(prefix string, object schema) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, label := object.Properties[name], code(prefix+name)
		if slices.Contains(object.Required, name) {
			label = "**" + label + "**"
		}
		element, suffix := elementOf(field)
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
		rows = append(append(rows, []string{label, typeOf(field), strings.Join(strings.Fields(text), " ")}), nested...)
	}
	return rows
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
	first, rest, found := strings.Cut(text, " ")
	if !found || !strings.EqualFold(first, name) || strings.HasPrefix(rest, "and ") {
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
	sentences = slices.Concat(sentences, bounds(field.Minimum, field.Maximum, ""), bounds(field.MinItems, field.MaxItems, " in the list"),
		bounds(field.MinProperties, field.MaxProperties, " in the map"), bounds(field.MinLength, field.MaxLength, " in length"))
	if field.Pattern != "" && !field.XIntOrString {
		say("Matches %s.", code(field.Pattern))
	}
	for _, rule := range field.XValidations {
		switch subject := code(strings.TrimPrefix(rule.FieldPath, ".")); {
		case rule.Rule == "self == oldSelf":
			say("Immutable.")
		case rule.Message == "":
			say("Must satisfy %s.", code(rule.Rule))
		default:
			say("%s.", prose(subject+" "+rule.Message))
		}
	}
	return sentences
}

func bounds[T int64 | float64](least, most *T, unit string) []string {
	switch {
	case least != nil && most != nil:
		return []string{fmt.Sprintf("From %v to %v%s.", *least, *most, unit)}
	case least != nil && *least == 1 && unit != "":
		return []string{"Not empty."}
	case least != nil:
		return []string{fmt.Sprintf("At least %v%s.", *least, unit)}
	case most != nil:
		return []string{fmt.Sprintf("At most %v%s.", *most, unit)}
	}
	return nil
}
