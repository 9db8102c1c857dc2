{{- $certManager := .Values.webhook.certManager.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ballast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "ballast.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ballast.selector" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "ballast.pod" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- else }}
      # Preferred, not required: an evicted replica must always find a place, or a drain would wait for ever.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
            - weight: {{ $weight }}
              podAffinityTerm:
                topologyKey: {{ $key }}
                labelSelector:
                  matchLabels: {{- include "ballast.selector" $ | nindent 20 }}
            {{- end }}
      {{- end }}
      containers:
        - name: manager
          {{- include "ballast.container" . | nindent 10 }}
          args:
            - --leader-elect
            - --service-account={{ .Values.serviceAccount.name }}
            {{- if $certManager }}
            - --webhook-cert-path=/etc/ballast/tls
            {{- end }}
            {{- if .Values.metrics.enabled }}
            - --metrics-bind-address=:8443
            - --metrics-secure={{ .Values.metrics.secure }}
            {{- if $certManager }}
            - --metrics-cert-path=/etc/ballast/tls
            {{- end }}
            {{- end }}
            {{- if .Values.machines.kubeconfigSecret }}
            - --machines-kubeconfig=/etc/ballast/machines/value
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: webhooks, containerPort: 9443}
            - {name: health, containerPort: 8081}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 8443}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Webhooks go on being answered until the Service has dropped this pod.
            preStop:
              sleep: {seconds: 3}
          {{- if or $certManager .Values.tls.enabled .Values.machines.kubeconfigSecret }}
          volumeMounts:
            {{- include "ballast.backendMount" . | nindent 12 }}
            {{- include "ballast.machinesMount" . | nindent 12 }}
            {{- if $certManager }}
            - {name: serving-tls, mountPath: /etc/ballast/tls, readOnly: true}
            {{- end }}
      volumes:
        {{- include "ballast.backendVolume" . | nindent 8 }}
        {{- include "ballast.machinesVolume" . | nindent 8 }}
        {{- if $certManager }}
        - name: serving-tls
          secret: {secretName: ballast-serving-tls}
        {{- end }}
          {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ballast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "ballast.selector" . | nindent 6 }}
