{{/* Names are fixed, since a cluster has one Ballast. */}}

{{- define "ballast.labels" -}}
app.kubernetes.io/name: ballast
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
{{- end }}

{{- define "ballast.selector" -}}
app.kubernetes.io/name: ballast
app.kubernetes.io/component: operator
{{- end }}

{{/* The annotations of what must survive an uninstall. */}}
{{- define "ballast.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
{{- end }}

{{- define "ballast.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{/* Takes the root and a path below generated/. Returns that file's objects as a JSON array. */}}
{{- define "ballast.generated" -}}
{{- $root := index . 0 }}
{{- $path := printf "generated/%s" (index . 1) }}
{{- $objects := list }}
{{- range $root.Files.Get $path | required (printf "%s is missing; run `make generate`" $path) | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "labels" (include "ballast.labels" $root | fromYaml) }}
{{- $objects = append $objects $object }}
{{- end }}
{{- toJson $objects }}
{{- end }}

{{- define "ballast.account" -}}
- kind: ServiceAccount
  name: {{ .Values.serviceAccount.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{/* What the operator's pods and the uninstall Job share. */}}
{{- define "ballast.pod" -}}
serviceAccountName: {{ .Values.serviceAccount.name | quote }}
automountServiceAccountToken: true
securityContext: {{ toJson .Values.podSecurityContext }}
nodeSelector: {{ merge (dict) .Values.nodeSelector (dict "kubernetes.io/os" "linux") | toJson }}
{{- range $field := list "imagePullSecrets" "priorityClassName" "tolerations" }}
{{- with get $.Values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "ballast.container" -}}
image: {{ include "ballast.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
resources: {{ toJson .Values.resources }}
env:
  - name: BALLAST_IMAGE
    value: {{ include "ballast.image" . | quote }}
  {{- $limited := dig "limits" "memory" "" (.Values.resources | default dict) }}
  {{- if and $limited (not (contains "\"GOMEMLIMIT\"" (toJson .Values.extraEnv))) }}
  - name: GOMEMLIMIT
    valueFrom:
      resourceFieldRef: {resource: limits.memory, divisor: "1"}
  {{- end }}
  {{- with .Values.imagePullSecrets }}
  - name: BALLAST_IMAGE_PULL_SECRETS
    value: "{{ range $i, $secret := . }}{{ if $i }},{{ end }}{{ $secret.name }}{{ end }}"
  {{- end }}
  {{- with .Values.probeImage }}
  - name: BALLAST_PROBE_IMAGE
    value: {{ quote . }}
  {{- end }}
  {{- with .Values.controlPlane.url }}
  - name: SIMPLYBLOCK_WEBAPI_BASE_URL
    value: {{ quote . }}
  {{- end }}
  {{- with .Values.controlPlane.tokenSecret }}
  - name: SIMPLYBLOCK_TOKEN
    valueFrom:
      secretKeyRef: {name: {{ quote . }}, key: token}
  {{- end }}
  {{- if .Values.tls.enabled }}
  - name: SB_TLS_SERVE
    value: "true"
  - name: SB_TLS_PROVIDER
    value: {{ .Values.tls.provider }}
  - name: SB_TLS_CONNECT
    value: {{ ternary "authenticated" "anonymous" .Values.tls.mutual }}
  {{- end }}
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "ballast.backendMount" -}}
{{- if .Values.tls.enabled -}}
- {name: backend-tls, mountPath: /etc/simplyblock/tls, readOnly: true}
{{- end }}
{{- end }}

{{- define "ballast.machinesMount" -}}
{{- if .Values.machines.kubeconfigSecret -}}
- {name: machines, mountPath: /etc/ballast/machines, readOnly: true}
{{- end }}
{{- end }}

{{- define "ballast.machinesVolume" -}}
{{- with .Values.machines.kubeconfigSecret -}}
- name: machines
  secret: {secretName: {{ quote . }}}
{{- end }}
{{- end }}

{{- define "ballast.backendVolume" -}}
{{- if .Values.tls.enabled -}}
- name: backend-tls
  {{- if eq .Values.tls.provider "openshift" }}
  configMap:
    name: simplyblock-certificate-authority
    items: [{key: service-ca.crt, path: ca.crt}]
  {{- else }}
  secret:
    secretName: {{ .Values.tls.existingSecret | default "ballast-client-tls" | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{/* A selector of the namespaces in which storage may run. */}}
{{- define "ballast.storageNamespaces" -}}
matchExpressions:
  - key: kubernetes.io/metadata.name
    operator: In
    values: {{ prepend .Values.clusterNamespaces .Release.Namespace | uniq | toJson }}
{{- end }}
