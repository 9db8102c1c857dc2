{{- if .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: ballast-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ballast.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  selector: {{- include "ballast.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8443, targetPort: metrics}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-metrics-reader
  labels: {{- include "ballast.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- with .Values.metrics.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-metrics-reader
  labels: {{- include "ballast.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ballast-metrics-reader}
subjects:
  {{- range . }}
  - {kind: ServiceAccount, namespace: {{ quote .namespace }}, name: {{ quote .name }}}
  {{- end }}
{{- end }}
{{- end }}
