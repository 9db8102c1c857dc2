{{- range include "ballast.generated" (list . "webhook/policy.yaml") | fromJsonArray }}
{{- with .spec.matchConstraints }}
{{- $_ := set . "namespaceSelector" (include "ballast.storageNamespaces" $ | fromYaml) }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
{{- range include "ballast.generated" (list . "webhook/hooks-policy.yaml") | fromJsonArray }}
---
{{ toYaml . }}
{{- end }}
