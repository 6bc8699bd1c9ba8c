apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: root, namespace: flux-system}
spec:
  path: ./clusters/prod
  sourceRef: {kind: GitRepository, name: fleet}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps/prod
  sourceRef: {kind: GitRepository, name: fleet}
  postBuild:
    substitute:
      workers: '2'
    substituteFrom: [{kind: ConfigMap, name: settings}]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shared, namespace: flux-system}
spec:
  path: ./shared
  sourceRef: {kind: GitRepository, name: fleet}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: flux-system}
data:
  version: 1.0.0
