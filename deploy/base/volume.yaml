apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fluxaudit-reports
  namespace: fluxaudit
  annotations:
    # The history outlives a change of manifests.
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
