---
# A BackupPolicy's hooks run with the operator's rights. So only somebody who could run the commands themselves may write them, or
# change the pods that they reach.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ballast-backup-hooks
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [storage.simplyblock.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [backuppolicies]
  matchConditions:
    - name: hooks-change
      expression: >-
        has(object.spec.hooks) && (oldObject == null || !has(oldObject.spec.hooks) || object.spec.hooks != oldObject.spec.hooks ||
        object.spec.?selector != oldObject.spec.?selector)
  validations:
    # The second right is the operator's, which creates a lost namespace's policy again.
    - expression: >-
        authorizer.group('').resource('pods').subresource('exec').namespace(request.namespace).check('create').allowed() ||
        authorizer.group('storage.simplyblock.io').resource('backuppolicies').subresource('status').check('update').allowed()
      reason: Forbidden
      message: "spec.hooks: they run commands in this namespace's pods, so writing them takes the right to create pods/exec there"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ballast-backup-hooks
spec:
  policyName: ballast-backup-hooks
  validationActions: [Deny]
