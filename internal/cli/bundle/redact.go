package bundle

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"
)

const hidden = "[redacted]"

const secretWord = `(?:secret|token|passw(?:or)?d|credentials?|(?:api|access|private|crypto|dhchap)[_-]?(?:ctrlr[_-]?)?key(?:[_-]?id|\d)?)`

// secrets match a credential in free text. The first group, which leads up to it, is kept.
var secrets = []*regexp.Regexp{
	regexp.MustCompile(`()-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`),
	regexp.MustCompile(`(?i)(\b(?:bearer|authorization\\?"?[:=] ?\\?"?basic) +)[^\s"'\\]+`),
	regexp.MustCompile(`(://)[^/\s:@]+:[^/\s]+@`),
	regexp.MustCompile(`(?i)(` + secretWord + `\\?["']? *[:=] *\\?")(?:[^"\\\n]|\\[^"\n])+`),
	regexp.MustCompile(`(?i)(` + secretWord + `\\?["']? *[:=] *'?)[^\s"'\\,&{\[]+`),
	regexp.MustCompile(`(?i)(--[\w-]*` + secretWord + ` +)[^\s-]\S*`),
	regexp.MustCompile(`()\b(?:eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|DHHC-1:\S+|AKIA[0-9A-Z]{16})`),
}

var (
	secretKey  = regexp.MustCompile(`(?i)` + secretWord + `$`)
	secretFlag = regexp.MustCompile(`(?i)^-[\w-]*` + secretWord + `$`)
)

// RedactText hides whatever looks like a credential.
func RedactText(text string) string {
	for _, secret := range secrets {
		text = secret.ReplaceAllString(text, "${1}"+hidden)
	}
	return text
}

// redact cleans a decoded object in place. Any variable of a container may hold a secret, so all
// lose their values; the copies that kubectl and other tools keep in annotations would repeat them.
func redact(value any) any {
	switch value := value.(type) {
	case string:
		return RedactText(value)
	case []any:
		for i := len(value) - 1; i >= 0; i-- {
			value[i] = redact(value[i])
			if flag, _ := value[i].(string); i+1 < len(value) && secretFlag.MatchString(flag) {
				value[i+1] = hidden
			}
		}
	case map[string]any:
		delete(value, "managedFields")
		annotations, _ := value["annotations"].(map[string]any)
		maps.DeleteFunc(annotations, holdsObject)
		variables, _ := value["env"].([]any)
		for _, variable := range variables {
			if fields, _ := variable.(map[string]any); fields["value"] != nil {
				fields["value"] = hidden
			}
		}
		for key, field := range value {
			if _, text := field.(string); text && secretKey.MatchString(key) {
				field = hidden
			}
			value[key] = redact(field)
		}
	}
	return value
}

func holdsObject(_ string, annotation any) bool {
	text, _ := annotation.(string)
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}
