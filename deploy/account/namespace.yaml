apiVersion: v1
kind: Namespace
metadata:
  name: fluxaudit
  annotations:
    # A Namespace takes everything in it when it goes, even a claim that is protected.
    kustomize.toolkit.fluxcd.io/prune: disabled
    fluxcd.controlplane.io/prune: disabled
  labels:
    pod-security.kubernetes.io/enforce: restricted
