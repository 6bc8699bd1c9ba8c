apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: by-value
  namespace: shop
spec:
  chart: {spec: {chart: ./charts/app, sourceRef: {kind: GitRepository, name: fleet}}}
  values:
    password: canary
    replicaCount: 2
    image: {tag: "1.0.0"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: by-default
  namespace: shop
spec:
  chart: {spec: {chart: ./charts/app, sourceRef: {kind: GitRepository, name: fleet}}}
