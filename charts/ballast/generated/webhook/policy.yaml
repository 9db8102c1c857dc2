---
# A PodDisruptionBudget does not see a plain deletion. This policy does, and holds while Ballast is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ballast-storage-pods
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels:
        role: simplyblock-storage-node
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [pods]
  matchConditions:
    # Ballast writes the annotation once the pod's worker is released, or dead.
    - name: pod-serves
      expression: "has(oldObject.status.phase) && oldObject.status.phase == 'Running' && !has(oldObject.metadata.deletionTimestamp) && !(has(oldObject.metadata.annotations) && 'ballast.simplyblock.io/deletable' in oldObject.metadata.annotations)"
    # Kubelets, simplyblock's agent and the clean-up of deleted Nodes are never held up.
    - name: by-an-outsider
      expression: "!('system:nodes' in request.userInfo.groups) && !(request.userInfo.username in ['system:serviceaccount:' + request.namespace + ':simplyblock-storage-node-sa', 'system:serviceaccount:kube-system:pod-garbage-collector'])"
  validations:
    - expression: "false"
      reason: Forbidden
      message: >-
        this pod runs a storage node, and Ballast has not released its worker; drain the worker, or see why with `kubectl ballast why`.
        For a pod that serves no cluster any more, set its annotation ballast.simplyblock.io/deletable
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ballast-storage-pods
spec:
  policyName: ballast-storage-pods
  validationActions: [Deny]
