---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: simplyblock-operator-mutating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: simplyblock-operator-webhook-service
      namespace: simplyblock
      path: /mutate-annotator
  failurePolicy: Ignore
  matchConditions:
  - expression: '[''release'', ''override-until'', ''override-reason'', ''accept-data-loss''].map(k,
      ''ballast.simplyblock.io/'' + k).exists(k, (has(object.metadata.annotations)
      && k in object.metadata.annotations ? object.metadata.annotations[k] : '''')
      != (has(oldObject.metadata.annotations) && k in oldObject.metadata.annotations
      ? oldObject.metadata.annotations[k] : ''''))'
    name: release-or-override-changes
  name: annotator.ballast.simplyblock.io
  rules:
  - apiGroups:
    - ""
    - storage.simplyblock.io
    apiVersions:
    - v1
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - nodes
    - storagenodeops
    - storageclusterops
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: simplyblock-operator-webhook-service
      namespace: simplyblock
      path: /mutate-v1-pod-deletion
  failurePolicy: Ignore
  matchConditions:
  - expression: has(oldObject.status.phase) && oldObject.status.phase == 'Running'
      && !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.annotations)
      && 'ballast.simplyblock.io/deletable' in oldObject.metadata.annotations)
    name: pod-serves
  - expression: '!(''system:nodes'' in request.userInfo.groups) && !(request.userInfo.username
      in [''system:serviceaccount:'' + request.namespace + '':simplyblock-storage-node-sa'',
      ''system:serviceaccount:kube-system:pod-garbage-collector''])'
    name: by-an-outsider
  name: deletion.ballast.simplyblock.io
  objectSelector:
    matchLabels:
      role: simplyblock-storage-node
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - DELETE
    resources:
    - pods
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: simplyblock-operator-webhook-service
      namespace: simplyblock
      path: /mutate-v1-pvc-simplyblock-placement
  failurePolicy: Ignore
  name: placement.ballast.simplyblock.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - persistentvolumeclaims
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: simplyblock-operator-webhook-service
      namespace: simplyblock
      path: /mutate-requester
  failurePolicy: Ignore
  name: requester.ballast.simplyblock.io
  rules:
  - apiGroups:
    - storage.simplyblock.io
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - storagenodeops
    - storageclusterops
    - volumemigrations
    - storagebackups
    - backupsets
    - backuprestores
    - backupimports
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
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
      path: /validate-v1-pvc-pinned-volume
  failurePolicy: Ignore
  matchConditions:
  - expression: has(object.metadata.annotations) && ['simplyblock.io/selected-storage-node',
      'simplyblock.io/pinned-volume', 'simplyblock.io/host-id', 'simplybk/host-id'].exists(k,
      k in object.metadata.annotations && (oldObject == null || !has(oldObject.metadata.annotations)
      || !(k in oldObject.metadata.annotations) || oldObject.metadata.annotations[k]
      != object.metadata.annotations[k]))
    name: pin-changes
  name: pin.ballast.simplyblock.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - persistentvolumeclaims
  sideEffects: None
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
