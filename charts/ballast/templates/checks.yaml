{{- /* Values that contradict each other. The schema's own messages for these would not say why. */}}
{{- with .Values.tls }}
{{- if and .mutual (not .enabled) }}
{{- fail "tls.mutual has no effect without TLS; set tls.enabled too" }}
{{- end }}
{{- if and (eq .provider "openshift") (or .mutual .existingSecret) }}
{{- fail "tls.mutual and tls.existingSecret need client certificates, which OpenShift does not issue; set tls.provider to cert-manager" }}
{{- end }}
{{- end }}
{{- if and .Values.tls.enabled (hasPrefix "http:" .Values.controlPlane.url) }}
{{- fail "controlPlane.url would send the admin token in clear text although tls.enabled is set; use https://" }}
{{- end }}
{{- if and .Values.metrics.serviceMonitor.enabled (not .Values.metrics.enabled) }}
{{- fail "metrics.serviceMonitor has nothing to scrape; set metrics.enabled too" }}
{{- end }}
{{- with .Values.webhook.certManager }}
{{- if and .issuerRef (not (and .enabled .issuerRef.name)) }}
{{- fail "webhook.certManager.issuerRef needs a name, and webhook.certManager.enabled" }}
{{- end }}
{{- end }}
