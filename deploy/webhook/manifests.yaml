---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: simplyblock-operator-validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-v1-pod-eviction
  failurePolicy: Ignore
  name: eviction.ballast.simplyblock.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pods/eviction
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: simplyblock-operator-webhook-service
      namespace: simplyblock
      path: /validate-storage-simplyblock-io-v1alpha1-storagenode
  failurePolicy: Fail
  matchConditions:
  - expression: object.?spec.?workerNode != oldObject.?spec.?workerNode
    name: worker-changes
  name: worker.storagenode.ballast.simplyblock.io
  rules:
  - apiGroups:
    - storage.simplyblock.io
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - storagenodes
  sideEffects: None
