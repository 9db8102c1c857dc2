# A check without exp_alerts says that the alert is silent.
rule_files: [../../../deploy/monitoring/rules.yaml]
evaluation_interval: 1m
tests:
  - name: a standby alone is no operator
    interval: 1m
    input_series:
      - series: 'ballast_leader{pod="a"}'
        values: 1x10 stale
      - series: 'ballast_leader{pod="b"}'
        values: 0x30
    alert_rule_test:
      - {eval_time: 14m, alertname: BallastOperatorDown}
      - eval_time: 17m
        alertname: BallastOperatorDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No Ballast replica is at work, so drains are held and no backups are made."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoperatordown

  - name: a change of leader is no outage
    interval: 1m
    input_series:
      - series: 'ballast_leader{pod="a"}'
        values: 1x10 stale
      - series: 'ballast_leader{pod="b"}'
        values: 0x12 1x18
    alert_rule_test:
      - {eval_time: 17m, alertname: BallastOperatorDown}

  - name: a rejected token counts although the readiness check passes
    interval: 1m
    input_series:
      - series: 'ballast_backend_requests_total{route="/_meta/ready", code="200"}'
        values: 0+2x30
      - series: 'ballast_backend_requests_total{route="/clusters/{}", code="200"}'
        values: 0+2x10 20x19
      - series: 'ballast_backend_requests_total{route="/clusters/{}", code="401"}'
        values: 0+1x30
    alert_rule_test:
      - {eval_time: 12m, alertname: BallastBackendUnreachable}
      - eval_time: 22m
        alertname: BallastBackendUnreachable
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Every call to simplyblock's control plane fails."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastbackendunreachable

  - name: a degraded cluster still serves
    interval: 1m
    input_series:
      - series: 'ballast_cluster_status{resource_namespace="sb", cluster="main", status="degraded"}'
        values: 1x5 stale
      - series: 'ballast_cluster_status{resource_namespace="sb", cluster="main", status="suspended"}'
        values: _x6 1x5
    alert_rule_test:
      - {eval_time: 5m, alertname: BallastClusterSuspended}
      - eval_time: 9m
        alertname: BallastClusterSuspended
        exp_alerts:
          - exp_labels: {resource_namespace: sb, cluster: main, status: suspended, severity: critical}
            exp_annotations:
              summary: "Cluster sb/main is suspended."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastclustersuspended

  - name: a node is down across a change of leader, and then resyncs
    interval: 1m
    input_series:
      - series: 'ballast_budget_charged_nodes{resource_namespace="sb", cluster="main", state="down", pod="a"}'
        values: 1x20 stale
      - series: 'ballast_budget_charged_nodes{resource_namespace="sb", cluster="main", state="down", pod="b"}'
        values: _x21 1x19 0x130
      - series: 'ballast_budget_charged_nodes{resource_namespace="sb", cluster="main", state="resyncing", pod="b"}'
        values: _x41 1x130
    alert_rule_test:
      - {eval_time: 29m, alertname: BallastNodesDown}
      - eval_time: 31m
        alertname: BallastNodesDown
        exp_alerts:
          - exp_labels: {resource_namespace: sb, cluster: main, severity: warning}
            exp_annotations:
              summary: "Cluster sb/main has had storage nodes down for 30 minutes."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastnodesdown
      - {eval_time: 42m, alertname: BallastNodesDown}
      - {eval_time: 150m, alertname: BallastResyncSlow}
      - eval_time: 165m
        alertname: BallastResyncSlow
        exp_alerts:
          - exp_labels: {resource_namespace: sb, cluster: main, severity: warning}
            exp_annotations:
              summary: "Cluster sb/main has been resyncing for two hours."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastresyncslow

  - name: an override alerts until it expires
    interval: 1m
    input_series:
      - series: 'ballast_override_expiry_timestamp_seconds{kind="Node", name="w1"}'
        values: 600x20
    alert_rule_test:
      - eval_time: 1m
        alertname: BallastOverrideActive
        exp_alerts:
          - exp_labels: {kind: Node, name: w1, severity: warning}
            exp_annotations:
              summary: "Node w1 overrides the safety budget."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoverrideactive
      - {eval_time: 11m, alertname: BallastOverrideActive}

  - name: a drain is judged by its own cluster's deadline
    interval: 1m
    input_series:
      - series: 'ballast_drain_held_seconds{resource_namespace="sb", cluster="main", worker="w1"}'
        values: 0+60x20 stale
      - series: 'ballast_drain_deadline_seconds{resource_namespace="sb", cluster="main"}'
        values: 900x70
      - series: 'ballast_drain_held_seconds{resource_namespace="sb", cluster="patient", worker="w2"}'
        values: 0+60x70
    alert_rule_test:
      - {eval_time: 11m, alertname: BallastDrainNearDeadline}
      - eval_time: 12m
        alertname: BallastDrainNearDeadline
        exp_alerts:
          - exp_labels: {resource_namespace: sb, cluster: main, worker: w1, severity: critical}
            exp_annotations:
              summary: "The held drain of w1 has used three quarters of the platform's deadline."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastdrainneardeadline
      - {eval_time: 22m, alertname: BallastDrainNearDeadline}
      - {eval_time: 59m, alertname: BallastDrainHeld}
      - eval_time: 62m
        alertname: BallastDrainHeld
        exp_alerts:
          - exp_labels: {resource_namespace: sb, cluster: patient, worker: w2, severity: warning}
            exp_annotations:
              summary: "The drain of w2 has been held for an hour."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastdrainheld

  - name: a pod that is Pending for a moment leaves no worker unprotected
    interval: 1m
    input_series:
      - series: 'ballast_cluster_workers_protected{resource_namespace="sb", cluster="main"}'
        values: 0x5 1x5 0x20
    alert_rule_test:
      - {eval_time: 20m, alertname: BallastWorkersUnprotected}
      - eval_time: 28m
        alertname: BallastWorkersUnprotected
        exp_alerts:
          - exp_labels: {resource_namespace: sb, cluster: main, severity: warning}
            exp_annotations:
              summary: "The disruption budgets of cluster sb/main would not hold a drain, or would hold it for good."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastworkersunprotected

  - name: an operation stalls, then fails
    interval: 1m
    input_series:
      - series: 'ballast_operation_stalled{resource_namespace="sb", kind="StorageNodeOps", action="remove", name="retire"}'
        values: 0x10 1x10 stale
      - series: 'ballast_operation_last_failure_timestamp_seconds{resource_namespace="sb", kind="StorageNodeOps", action="remove"}'
        values: _x22 1320x70
    alert_rule_test:
      - {eval_time: 10m, alertname: BallastOperationStalled}
      - eval_time: 17m
        alertname: BallastOperationStalled
        exp_alerts:
          - exp_labels: {resource_namespace: sb, kind: StorageNodeOps, action: remove, name: retire, severity: warning}
            exp_annotations:
              summary: "StorageNodeOps sb/retire is stalled."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoperationstalled
      - {eval_time: 23m, alertname: BallastOperationStalled}
      - eval_time: 23m
        alertname: BallastOperationFailed
        exp_alerts:
          - exp_labels: {resource_namespace: sb, kind: StorageNodeOps, action: remove, severity: warning}
            exp_annotations:
              summary: "A StorageNodeOps (remove) in sb failed within the last hour."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastoperationfailed
      - {eval_time: 83m, alertname: BallastOperationFailed}

  - name: a pool needs a person
    interval: 1m
    input_series:
      - series: 'ballast_resource_stalled{resource_namespace="sb", kind="StoragePool", name="bad"}'
        values: 1x20
      - series: 'ballast_resource_stalled{resource_namespace="sb", kind="StoragePool", name="good"}'
        values: 0x20
    alert_rule_test:
      - {eval_time: 14m, alertname: BallastResourceStalled}
      - eval_time: 16m
        alertname: BallastResourceStalled
        exp_alerts:
          - exp_labels: {resource_namespace: sb, kind: StoragePool, name: bad, severity: warning}
            exp_annotations:
              summary: "StoragePool sb/bad needs a person."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastresourcestalled

  - name: a disk fails, and is rebuilt
    interval: 1m
    input_series:
      - series: 'ballast_node_failed_devices{resource_namespace="sb", node="n", worker="w1"}'
        values: 0x5 1x10 0x5
    alert_rule_test:
      - {eval_time: 9m, alertname: BallastDeviceFailed}
      - eval_time: 12m
        alertname: BallastDeviceFailed
        exp_alerts:
          - exp_labels: {resource_namespace: sb, worker: w1, severity: warning}
            exp_annotations:
              summary: "A disk of w1 has failed, and its data has not been rebuilt."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastdevicefailed
      - {eval_time: 20m, alertname: BallastDeviceFailed}

  - name: backups fall behind, and a test restore fails
    interval: 1m
    input_series:
      - series: 'ballast_backup_overdue{cluster="main", pvc_namespace="shop", pvc="db", volume="v"}'
        values: 0x10 1x10 0x5
      - series: 'ballast_backup_test_restore_failed{cluster="main", pvc_namespace="shop", pvc="db", volume="v"}'
        values: 0x20 1x5
    alert_rule_test:
      - {eval_time: 10m, alertname: BallastBackupOverdue}
      - eval_time: 17m
        alertname: BallastBackupOverdue
        exp_alerts:
          - exp_labels: {cluster: main, pvc_namespace: shop, pvc: db, severity: critical}
            exp_annotations:
              summary: "PVC shop/db lacks a backup as recent as its policy promises."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastbackupoverdue
      - {eval_time: 23m, alertname: BallastBackupOverdue}
      - {eval_time: 20m, alertname: BallastTestRestoreFailed}
      - eval_time: 22m
        alertname: BallastTestRestoreFailed
        exp_alerts:
          - exp_labels: {cluster: main, pvc_namespace: shop, pvc: db, severity: critical}
            exp_annotations:
              summary: "The last test restore of PVC shop/db failed."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballasttestrestorefailed

  - name: the index cannot be written for a while
    interval: 1m
    input_series:
      - series: 'ballast_cluster_backup_store_ok{resource_namespace="sb", cluster="main", condition="BackupsIndexed"}'
        values: 0x10 1x5
    alert_rule_test:
      - {eval_time: 4m, alertname: BallastBackupStoreProblem}
      - eval_time: 6m
        alertname: BallastBackupStoreProblem
        exp_alerts:
          - exp_labels: {resource_namespace: sb, cluster: main, condition: BackupsIndexed, severity: warning}
            exp_annotations:
              summary: "Cluster sb/main has the condition BackupsIndexed false."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastbackupstoreproblem
      - {eval_time: 12m, alertname: BallastBackupStoreProblem}

  - name: replication is in use
    interval: 1m
    input_series:
      - series: 'ballast_unserved_objects{resource_namespace="sb", kind="ReplicationPair"}'
        values: 1x10 stale
    alert_rule_test:
      - eval_time: 6m
        alertname: BallastUnservedKindInUse
        exp_alerts:
          - exp_labels: {resource_namespace: sb, kind: ReplicationPair, severity: warning}
            exp_annotations:
              summary: "Nothing acts on the ReplicationPair objects in sb."
              runbook_url: https://github.com/ballast-storage/ballast/blob/main/docs/runbook.md#ballastunservedkindinuse
      - {eval_time: 12m, alertname: BallastUnservedKindInUse}
