{{- $labels := include "ballast.labels" . | fromYaml }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: ballast
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (dict) .labels $labels | toJson }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: ballast
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      {{- if $.Values.metrics.secure }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        {{- if $.Values.webhook.certManager.enabled }}
        serverName: ballast-metrics.{{ $.Release.Namespace }}.svc
        ca:
          secret: {name: ballast-serving-tls, key: ca.crt}
        {{- else }}
        # Each replica signs its own certificate.
        insecureSkipVerify: true
        {{- end }}
      {{- end }}
{{- end }}
{{- end }}
{{- with .Values.metrics.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ballast
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (dict) .labels $labels | toJson }}
spec: {{- $.Files.Get "generated/monitoring/rules.yaml" | required "the alert rules are missing; run `make generate`" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ballast-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (dict) .labels $labels | toJson }}
data:
  ballast.json: {{ $.Files.Get "generated/monitoring/dashboard.json" | required "the dashboard is missing; run `make generate`" | toJson }}
{{- end }}
{{- end }}
