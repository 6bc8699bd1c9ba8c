# Lets the account fetch artifacts from source-controller, where Flux's network policies block every other route.
# Pod names change, so this opens every port of every pod in flux-system. See docs/deploy.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fluxaudit-artifacts
  namespace: flux-system
rules:
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fluxaudit-artifacts
  namespace: flux-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fluxaudit-artifacts
subjects:
  - kind: ServiceAccount
    name: fluxaudit
    namespace: fluxaudit
