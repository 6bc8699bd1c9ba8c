apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fluxaudit-reports
  namespace: fluxaudit
  annotations:
    # The history outlives a change of manifests.
    kustomize.toolkit.fluxcd.io/prune: disabled
    fluxcd.controlplane.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      # From docs/performance.md: 30 runs of 100,000 objects, with latest and the run that is being written.
      storage: 20Gi
