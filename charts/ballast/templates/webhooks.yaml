apiVersion: v1
kind: Service
metadata:
  name: simplyblock-operator-webhook-service
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  selector: {{- include "ballast.selector" . | nindent 4 }}
  ports:
    - {name: webhooks, port: 443, targetPort: webhooks}
{{- $storage := include "ballast.storageNamespaces" . | fromYaml }}
{{- range include "ballast.generated" (list . "webhook/manifests.yaml") | fromJsonArray }}
{{- range .webhooks }}
{{- $_ := set .clientConfig.service "namespace" $.Release.Namespace }}
{{- /* The operator writes these paths, each with a secret. Naming them here would make GitOps tools take the secrets out. */}}
{{- if eq .failurePolicy "Ignore" }}
{{- $_ := unset .clientConfig.service "path" }}
{{- end }}
{{- if hasPrefix "pods" (first (first .rules).resources) }}
{{- $_ := set . "namespaceSelector" $storage }}
{{- end }}
{{- end }}
{{- if $.Values.webhook.certManager.enabled }}
{{- $_ := set .metadata "annotations" (dict "cert-manager.io/inject-ca-from" (printf "%s/ballast-serving" $.Release.Namespace)) }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
