{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "ballast.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}

{{- range $role := include "ballast.generated" (list . "rbac/role.yaml") | fromJsonArray }}
{{- $namespaces := list "" }}
{{- if eq $role.kind "Role" }}
{{- $namespaces = prepend $.Values.clusterNamespaces $.Release.Namespace | uniq }}
{{- end }}
{{- range $namespace := $namespaces }}
{{- if $namespace }}
{{- $_ := set $role.metadata "namespace" $namespace }}
{{- end }}
---
{{ toYaml $role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}Binding
metadata: {{- toYaml $role.metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role.kind }}
  name: {{ $role.metadata.name }}
subjects: {{- include "ballast.account" $ | nindent 2 }}
{{- end }}
{{- end }}

{{- range $file := list "rbac/guard.yaml" "rbac/backup-hooks.yaml" }}
{{- range include "ballast.generated" (list $ $file) | fromJsonArray }}
---
{{ toYaml . }}
{{- end }}
{{- end }}

{{- /* The storage nodes outlive Ballast, and their agents need these rights to restart one. */}}
{{- range include "ballast.generated" (list . "rbac/storage-node.yaml") | fromJsonArray }}
{{- $_ := set .metadata "annotations" (include "ballast.keep" $ | fromYaml) }}
{{- if .subjects }}
{{- $account := first .subjects }}
{{- $subjects := list }}
{{- range prepend $.Values.clusterNamespaces $.Release.Namespace | uniq }}
{{- $subjects = append $subjects (merge (dict "namespace" .) $account) }}
{{- end }}
{{- $_ := set . "subjects" $subjects }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
