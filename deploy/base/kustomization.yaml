apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../account
  - cronjob.yaml
  - volume.yaml
images:
  - name: fluxaudit
    # Where you pushed the image that the Dockerfile builds.
    newName: registry.example.com/fluxaudit
    newTag: latest
