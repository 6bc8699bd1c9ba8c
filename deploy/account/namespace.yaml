apiVersion: v1
kind: Namespace
metadata:
  name: fluxaudit
  labels:
    pod-security.kubernetes.io/enforce: restricted
