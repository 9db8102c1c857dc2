# Prometheus alerts for Ballast. Each has an entry in docs/runbook.md.
# The expressions drop the labels of the scraped pod, so that an alert outlives a change of leader.
groups:
  - name: ballast
    rules:
      - alert: BallastOperatorDown
        expr: absent(ballast_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No Ballast replica is at work, so drains are held and no backups are made."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoperatordown
      - alert: BallastBackendUnreachable
        expr: |
          sum(rate(ballast_backend_requests_total{route!="/_meta/ready"}[5m])) > 0
          unless sum(rate(ballast_backend_requests_total{route!="/_meta/ready", code=~"2.."}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Every call to simplyblock's control plane fails."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastbackendunreachable
      - alert: BallastClusterSuspended
        expr: max by (resource_namespace, cluster, status) (ballast_cluster_status{status=~"suspended|read_only"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Cluster {{ $labels.resource_namespace }}/{{ $labels.cluster }} is {{ $labels.status }}."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastclustersuspended
      - alert: BallastNodesDown
        expr: max by (resource_namespace, cluster) (ballast_budget_charged_nodes{state="down"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.resource_namespace }}/{{ $labels.cluster }} has had storage nodes down for 30 minutes."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastnodesdown
      - alert: BallastResyncSlow
        expr: max by (resource_namespace, cluster) (ballast_budget_charged_nodes{state="resyncing"}) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.resource_namespace }}/{{ $labels.cluster }} has been resyncing for two hours."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastresyncslow
      - alert: BallastOverrideActive
        expr: max by (resource_namespace, kind, name) (ballast_override_expiry_timestamp_seconds) > time()
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} overrides the safety budget."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoverrideactive
      - alert: BallastDrainNearDeadline
        expr: |
          max by (resource_namespace, cluster, worker) (ballast_drain_held_seconds)
          >= on (resource_namespace, cluster) group_left ()
          0.75 * max by (resource_namespace, cluster) (ballast_drain_deadline_seconds)
        labels: {severity: critical}
        annotations:
          summary: "The held drain of {{ $labels.worker }} has used three quarters of the platform's deadline."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastdrainneardeadline
      - alert: BallastDrainHeld
        expr: max by (resource_namespace, cluster, worker) (ballast_drain_held_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: "The drain of {{ $labels.worker }} has been held for an hour."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastdrainheld
      - alert: BallastWorkersUnprotected
        expr: min by (resource_namespace, cluster) (ballast_cluster_workers_protected) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The disruption budgets of cluster {{ $labels.resource_namespace }}/{{ $labels.cluster }} would not hold a drain, or would hold it for good."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastworkersunprotected
      - alert: BallastOperationStalled
        expr: max by (resource_namespace, kind, action, name) (ballast_operation_stalled) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} is stalled."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoperationstalled
      - alert: BallastOperationFailed
        expr: time() - max by (resource_namespace, kind, action) (ballast_operation_last_failure_timestamp_seconds) < 3600
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.kind }} ({{ $labels.action }}) in {{ $labels.resource_namespace }} failed within the last hour."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoperationfailed
      - alert: BallastDeviceFailed
        expr: max by (resource_namespace, worker) (ballast_node_failed_devices) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A disk of {{ $labels.worker }} has failed, and its data has not been rebuilt."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastdevicefailed
      - alert: BallastResourceStalled
        expr: max by (resource_namespace, kind, name) (ballast_resource_stalled) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} needs a person."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastresourcestalled
      - alert: BallastBackupOverdue
        expr: max by (cluster, pvc_namespace, pvc) (ballast_backup_overdue) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "PVC {{ $labels.pvc_namespace }}/{{ $labels.pvc }} lacks a backup as recent as its policy promises."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastbackupoverdue
      - alert: BallastTestRestoreFailed
        expr: max by (cluster, pvc_namespace, pvc) (ballast_backup_test_restore_failed) == 1
        labels: {severity: critical}
        annotations:
          summary: "The last test restore of PVC {{ $labels.pvc_namespace }}/{{ $labels.pvc }} failed."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballasttestrestorefailed
      - alert: BallastBackupStoreProblem
        expr: min by (resource_namespace, cluster, condition) (ballast_cluster_backup_store_ok) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.resource_namespace }}/{{ $labels.cluster }} has the condition {{ $labels.condition }} false."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastbackupstoreproblem
      - alert: BallastUnservedKindInUse
        expr: max by (resource_namespace, kind) (ballast_unserved_objects) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Nothing acts on the {{ $labels.kind }} objects in {{ $labels.resource_namespace }}."
          runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastunservedkindinuse
