apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: release-in-base
  namespace: shop
spec:
  chart: {spec: {chart: ./charts/app, sourceRef: {kind: GitRepository, name: fleet}}}
  values:
    replicaCount: 2
