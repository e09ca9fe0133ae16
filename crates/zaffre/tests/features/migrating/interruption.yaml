apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: interruption}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: [managedclusters, configmaps], operations: [CREATE, UPDATE]}
  validations:
    - {expression: has(object.zaffreMigration), reason: Forbidden, message: not now}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: interruption}
spec: {policyName: interruption, validationActions: [Deny]}
