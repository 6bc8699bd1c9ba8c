# A fleet whose kubeconfig signs in through aws-iam-authenticator, as an IAM role. docs/deploy.md adds the plugin to the image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../fleet
images:
  - name: registry.example.com/fluxaudit
    newName: registry.example.com/fluxaudit-eks
patches:
  - patch: |-
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: fluxaudit
        namespace: fluxaudit
        annotations:
          eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/fluxaudit
