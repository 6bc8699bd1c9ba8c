apiVersion: v1
kind: ServiceAccount
metadata:
  name: fluxaudit
  namespace: fluxaudit
---
# No Secrets: RBAC has no verb for metadata alone. For a kind that is missing here, the report gives the rule to add.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fluxaudit
rules:
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - limitranges
      - namespaces
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - resourcequotas
      - serviceaccounts
      - services
    verbs: [get, list]
  - apiGroups:
      # Flux and the Flux Operator
      - fluxcd.controlplane.io
      - helm.toolkit.fluxcd.io
      - image.toolkit.fluxcd.io
      - kustomize.toolkit.fluxcd.io
      - notification.toolkit.fluxcd.io
      - source.extensions.fluxcd.io
      - source.toolkit.fluxcd.io
      # Kubernetes
      - admissionregistration.k8s.io
      - apiextensions.k8s.io
      - apiregistration.k8s.io
      - apps
      - autoscaling
      - batch
      - discovery.k8s.io
      - flowcontrol.apiserver.k8s.io
      - networking.k8s.io
      - node.k8s.io
      - policy
      - rbac.authorization.k8s.io
      - scheduling.k8s.io
      - storage.k8s.io
      # Common add-ons
      - autoscaling.k8s.io
      - cert-manager.io
      - external-secrets.io
      - flagger.app
      - gateway.networking.k8s.io
      - keda.sh
      - kyverno.io
      - monitoring.coreos.com
      - networking.istio.io
      - security.istio.io
    resources: ["*"]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fluxaudit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fluxaudit
subjects:
  - kind: ServiceAccount
    name: fluxaudit
    namespace: fluxaudit
