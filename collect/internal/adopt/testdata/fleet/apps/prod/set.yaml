apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: set, namespace: shop}
spec:
  inputs:
  - size: '2'
  resources:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: templated, namespace: shop}
    spec:
      replicas: << inputs.size | int >>
