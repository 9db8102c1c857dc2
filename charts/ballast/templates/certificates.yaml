{{- $namespace := .Release.Namespace }}
{{- with .Values.webhook.certManager }}
{{- if .enabled }}
{{- if not .issuerRef }}
# A lasting authority, so that renewing the serving certificate changes no CA bundle.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: ballast-self-signed
  namespace: {{ quote $namespace }}
  labels: {{- include "ballast.labels" $ | nindent 4 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: ballast-authority
  namespace: {{ quote $namespace }}
  labels: {{- include "ballast.labels" $ | nindent 4 }}
spec:
  isCA: true
  commonName: ballast-authority
  secretName: ballast-authority
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  issuerRef: {name: ballast-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: ballast-authority
  namespace: {{ quote $namespace }}
  labels: {{- include "ballast.labels" $ | nindent 4 }}
spec:
  ca: {secretName: ballast-authority}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: ballast-serving
  namespace: {{ quote $namespace }}
  labels: {{- include "ballast.labels" $ | nindent 4 }}
spec:
  secretName: ballast-serving-tls
  dnsNames:
    - simplyblock-operator-webhook-service.{{ $namespace }}.svc
    - ballast-metrics.{{ $namespace }}.svc
  privateKey: {rotationPolicy: Always}
  issuerRef: {{ .issuerRef | default (dict "name" "ballast-authority") | toJson }}
{{- end }}
{{- end }}
{{- if and .Values.tls.enabled (eq .Values.tls.provider "cert-manager") (not .Values.tls.existingSecret) }}
---
# It also brings the authority that the control plane's certificate is checked against.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: ballast-client
  namespace: {{ quote $namespace }}
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  secretName: ballast-client-tls
  commonName: {{ .Values.serviceAccount.name | quote }}
  usages: [digital signature, key encipherment, client auth]
  issuerRef: {kind: ClusterIssuer, name: simplyblock-certificate-authority-issuer}
{{- end }}
