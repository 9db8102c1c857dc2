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
