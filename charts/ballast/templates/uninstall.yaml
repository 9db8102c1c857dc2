{{- define "ballast.hook" -}}
name: ballast-uninstall
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "ballast.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: pre-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
# The Job runs under the operator's account, which the control plane knows. This Role exists only meanwhile.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "ballast.hook" . | nindent 2 }}
rules:
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [ballast]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [ballast]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "ballast.hook" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ballast-uninstall}
subjects: {{- include "ballast.account" . | nindent 2 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "ballast.hook" . | nindent 2 }}
    helm.sh/hook-weight: "1"
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ add .Values.uninstall.waitSeconds 600 }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ballast
        app.kubernetes.io/component: uninstall
    spec:
      {{- include "ballast.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: uninstall
          {{- include "ballast.container" . | nindent 10 }}
          args:
            - uninstall
            - --wait={{ int .Values.uninstall.waitSeconds }}s
            {{- if .Values.machines.kubeconfigSecret }}
            - --machines-kubeconfig=/etc/ballast/machines/value
            {{- end }}
      {{- if or .Values.tls.enabled .Values.machines.kubeconfigSecret }}
          volumeMounts:
            {{- include "ballast.backendMount" . | nindent 12 }}
            {{- include "ballast.machinesMount" . | nindent 12 }}
      volumes:
        {{- include "ballast.backendVolume" . | nindent 8 }}
        {{- include "ballast.machinesVolume" . | nindent 8 }}
      {{- end }}
