{{- $kinds := list }}
{{- range $path, $_ := .Files.Glob "generated/crd/*.yaml" }}
{{- $kinds = append $kinds (regexReplaceAll `^.*_(.*)\.yaml$` $path "${1}") }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-view
  labels:
    {{- include "ballast.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [storage.simplyblock.io]
    resources: {{ toJson $kinds }}
    verbs: [get, list, watch]
---
# Only what concerns a namespace's own data. A StorageNodeSet runs privileged pods on any worker,
# so the right to edit some namespace must not be enough to create one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-edit
  labels:
    {{- include "ballast.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [storage.simplyblock.io]
    resources: [backuppolicies, backuprestores, backupsets, storagebackups]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-admin
  labels: {{- include "ballast.labels" . | nindent 4 }}
rules:
  - apiGroups: [storage.simplyblock.io]
    resources: {{ toJson $kinds }}
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
