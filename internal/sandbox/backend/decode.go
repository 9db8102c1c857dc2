package backend

import (
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// issue is one entry of a 422.
type issue struct {
	Type    string          `json:"type"`
	Loc     []string        `json:"loc"`
	Msg     string          `json:"msg"`
	Input   json.RawMessage `json:"input"`
	Context *issueContext   `json:"ctx,omitempty"`
}

type issueContext struct {
	Error json.RawMessage `json:"error"`
}

func invalid(issues ...issue) *response {
	return &response{status: http.StatusUnprocessableEntity, body: struct {
		Detail []issue `json:"detail"`
	}{issues}}
}

// invalidValue refuses a body that is well-formed but breaks a rule.
func (c *call) invalidValue(rule string, field ...string) *response {
	return invalid(issue{
		Type: "value_error", Loc: append([]string{"body"}, field...), Msg: "Value error, " + rule,
		Input: c.body, Context: &issueContext{Error: json.RawMessage("{}")},
	})
}

func quoted(text string) json.RawMessage {
	encoded, _ := json.Marshal(text) // Every string can be encoded.
	return encoded
}

// decode fills the struct behind params, which holds the defaults, by the real server's rules and
// not Go's: keys match exactly, only pointers take null, and fields tagged required must be there.
func (c *call) decode(params any) *response {
	if len(c.body) == 0 {
		return invalid(issue{Type: "missing", Loc: []string{"body"}, Msg: "Field required"})
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(c.body, &given); err != nil || given == nil {
		return invalid(issue{Type: "json_invalid", Loc: []string{"body"}, Msg: "JSON decode error", Input: json.RawMessage("{}")})
	}
	var issues []issue
	target := reflect.ValueOf(params).Elem()
	for _, field := range reflect.VisibleFields(target.Type()) {
		name := field.Tag.Get("json")
		raw, present := given[name]
		switch {
		case name == "":
		case !present && field.Tag.Get("required") != "":
			issues = append(issues, issue{Type: "missing", Loc: []string{"body", name}, Msg: "Field required", Input: c.body})
		case present && !assign(target.FieldByIndex(field.Index), raw):
			kind := typeName(field.Type)
			issues = append(issues, issue{Type: kind + "_parsing", Loc: []string{"body", name}, Msg: "Input should be a valid " + kind, Input: raw})
		}
	}
	if issues != nil {
		return invalid(issues...)
	}
	return nil
}

func assign(field reflect.Value, raw json.RawMessage) bool {
	if string(raw) == "null" && field.Kind() != reflect.Pointer {
		return false
	}
	target := field.Addr().Interface()
	return json.Unmarshal(raw, target) == nil || json.Unmarshal(coerce(raw, typeName(field.Type())), target) == nil
}

// wholeNumber is a string that the real server reads as an integer.
var wholeNumber = regexp.MustCompile(`^\s*([+-]?\d+(?:_\d+)*)(?:\.0+)?\s*$`)

// coerce rewrites a value of another JSON type that the real server takes for an int or a bool.
// The CSI driver depends on it: it sends a volume's limits as strings.
func coerce(raw json.RawMessage, kind string) json.RawMessage {
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return raw
	}
	var text string
	switch value := value.(type) {
	case string:
		text = strings.ToLower(value)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		text = map[bool]string{true: "1", false: "0"}[value]
	}
	switch match := wholeNumber.FindStringSubmatch(text); {
	case kind == "int" && match != nil:
		if number, err := strconv.ParseInt(strings.ReplaceAll(match[1], "_", ""), 10, 64); err == nil {
			return strconv.AppendInt(nil, number, 10)
		}
	case kind == "bool" && slices.Contains(trueWords, text):
		return json.RawMessage("true")
	case kind == "bool" && slices.Contains(falseWords, text):
		return json.RawMessage("false")
	}
	return raw
}

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if strings.Contains(t.Kind().String(), "int") {
		return "int"
	}
	return t.Kind().String()
}

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

// natural is an integer of zero or more.
type natural int64

func (n *natural) UnmarshalJSON(raw []byte) error {
	value, err := strconv.ParseUint(string(raw), 10, 63)
	*n = natural(value)
	return err
}

// byteSize is a number of bytes, or a whole number with a unit.
type byteSize int64

var sizeForm = regexp.MustCompile(`^\d+ ?[A-Za-z]{0,3}$`)

func (s *byteSize) UnmarshalJSON(raw []byte) error {
	return s.parse(strings.Trim(string(raw), `"`))
}

func (s *byteSize) parse(text string) error {
	value, err := humanize.ParseBytes(text)
	if err != nil || !sizeForm.MatchString(text) || value >= 1<<62 {
		return strconv.ErrSyntax
	}
	*s = byteSize(value)
	return nil
}
