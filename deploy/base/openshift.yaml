# OpenShift's default constraint refuses the pod's fsGroup, without which other clusters give it a volume that it cannot write.
# nonroot-v2 allows any group, and any user but root. Elsewhere this role has no effect.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fluxaudit-nonroot
  namespace: fluxaudit
rules:
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [nonroot-v2]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fluxaudit-nonroot
  namespace: fluxaudit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fluxaudit-nonroot
subjects:
  - kind: ServiceAccount
    name: fluxaudit
    namespace: fluxaudit
