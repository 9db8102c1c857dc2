{{- /*
Refuses a takeover that would do harm. Helm renders before it applies, so nothing has changed by then.
The checks that use lookup need a connection to the cluster: `helm template` and Argo CD skip them.
*/}}
{{- $api := "storage.simplyblock.io/v1alpha1" }}
{{- $kinds := .Capabilities.APIVersions }}
{{- $upgrade := "upgrade simplyblock's chart and CRDs first (see docs/takeover.md). Nothing was changed" }}

{{- if and ($kinds.Has (print $api "/Pool")) (not ($kinds.Has (print $api "/StoragePool"))) }}
{{- fail (print "this cluster has the API of simplyblock's operator 26.2.8-3 or older (kind Pool, no StoragePool), whose settings Ballast's CRDs would erase; " $upgrade) }}
{{- end }}

{{- if $kinds.Has (print $api "/StorageCluster") }}
{{- /* A release with cluster actions in the spec has no StorageClusterOps. Ballast always brings that kind. */}}
{{- $actionsInSpec := not ($kinds.Has (print $api "/StorageClusterOps")) }}
{{- range (lookup $api "StorageCluster" "" "").items }}
{{- $name := printf "StorageCluster %s/%s" .metadata.namespace .metadata.name }}
{{- if not (dig "spec" "maxSubsystemCount" 0 .) }}
{{- fail (print $name " has no spec.maxSubsystemCount, so it is still as simplyblock's operator 26.2.8-3 or older stored it; " $upgrade) }}
{{- end }}
{{- $action := dig "spec" "action" "" . }}
{{- $record := dig "status" "actionStatus" (dict) . }}
{{- $ended := and (eq (dig "action" "" $record) $action) (has (dig "state" "" $record) (list "success" "failed")) }}
{{- /* After the way back, that release runs beside Ballast's CRDs. */}}
{{- $running := and $.Release.IsInstall (eq (dig "state" "" $record) "running") }}
{{- if and $action (not $ended) (or $actionsInSpec $running) }}
{{- fail (printf "%s has an unfinished spec.action (%s), which Ballast does not continue; let simplyblock's operator finish it, until status.actionStatus.state is success. Nothing was changed" $name $action) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* With other TLS settings than the control plane's, Ballast could neither read it nor serve it. */}}
{{- $plane := lookup "apps/v1" "Deployment" .Release.Namespace "simplyblock-webappapi" }}
{{- if and $plane (not .Values.controlPlane.url) }}
{{- $env := dict }}
{{- range (first $plane.spec.template.spec.containers).env }}
{{- $_ := set $env .name (.value | default "" | lower) }}
{{- end }}
{{- $enabled := has (get $env "SB_TLS_SERVE") (list "1" "true") }}
{{- $mutual := eq (get $env "SB_TLS_CONNECT") "authenticated" }}
{{- $provider := get $env "SB_TLS_PROVIDER" | default .Values.tls.provider }}
{{- with .Values.tls }}
{{- if or (ne .enabled $enabled) (ne .mutual $mutual) (and $enabled (ne .provider $provider)) }}
{{- fail (printf "the tls values differ from those of simplyblock's control plane; use --set tls.enabled=%t,tls.mutual=%t,tls.provider=%s. Nothing was changed" $enabled $mutual $provider) }}
{{- end }}
{{- end }}
{{- end }}
