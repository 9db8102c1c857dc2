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
{{- range include "ballast.generated" (list . "webhook/manifests.yaml") | fromJsonArray }}
{{- range .webhooks }}
{{- $_ := set .clientConfig.service "namespace" $.Release.Namespace }}
{{- end }}
{{- if $.Values.webhook.certManager.enabled }}
{{- $_ := set .metadata "annotations" (dict "cert-manager.io/inject-ca-from" (printf "%s/ballast-serving" $.Release.Namespace)) }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
