# Kubernetes fills this with a token that lasts until the Secret is deleted.
apiVersion: v1
kind: Secret
metadata:
  name: fluxaudit-token
  namespace: fluxaudit
  annotations:
    kubernetes.io/service-account.name: fluxaudit
type: kubernetes.io/service-account-token
