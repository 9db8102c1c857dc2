{{- /* They are templates because Helm never upgrades what is in crds/. */}}
{{- range $path, $_ := .Files.Glob "generated/crd/*.yaml" }}
{{- range include "ballast.generated" (list $ (trimPrefix "generated/" $path)) | fromJsonArray }}
{{- $_ := merge .metadata.annotations (include "ballast.keep" $ | fromYaml) }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
