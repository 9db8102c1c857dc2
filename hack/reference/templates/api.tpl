{{- /* The template of crd-ref-docs. Its default one leaves out the CEL rules, such as which fields are immutable. */ -}}

{{- define "gvList" -}}
<!-- Written by `make generate`. Do not edit. -->

# API reference
{{ range $group := . }}
All kinds are in `{{ .GroupVersionString }}`. `kubectl explain` shows which fields are required.

| Kind | Purpose |
|---|---|
{{- range .SortedKinds }}{{ with $group.TypeForKind . }}
| {{ markdownRenderTypeLink . }} | {{ template "text" .Doc }} |
{{- end }}{{ end }}
{{ range .SortedTypes }}{{ if markdownShouldRenderType . }}{{ template "type" . }}{{ end }}{{ end }}
{{- end }}
{{- end -}}

{{- define "type" }}
## {{ .Name }}
{{ with .Doc }}
{{ template "text" . }}
{{ end }}
{{- if or .Validation (index .Markers "kubebuilder:validation:XValidation") }}
{{ template "rules" . }}
{{ end }}
{{- with .Members }}
| Field | Type | Meaning | Default | Rules |
|---|---|---|---|---|
{{- range . }}
| `{{ .Name }}` | {{ markdownRenderType .Type }} | {{ template "text" .Doc }} | {{ with .Default }}`{{ . }}`{{ end }} | {{ template "rules" . }}|
{{- end }}
{{ end }}
{{- end -}}

{{- define "text" }}{{ . | trim | replace "\n" " " | replace "|" "\\|" | replace "<" "\\<" }}{{ end -}}

{{- define "rules" -}}
{{- range .Validation }}{{ if ne . "Optional: {}" }}{{ . | trimSuffix ": {}" | replace "|" "\\|" }}. {{ end }}{{ end -}}
{{- range index .Markers "kubebuilder:validation:XValidation" -}}
{{- if eq .Rule "self == oldSelf" }}Immutable. {{ else if .Message }}Enforced: {{ template "text" .Message }}. {{ end -}}
{{- end -}}
{{- end -}}
