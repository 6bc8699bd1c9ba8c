# The read-only account to install on each cluster that the fleet component reads.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../account
  - token.yaml
