# A fleet whose kubeconfig signs in through gke-gcloud-auth-plugin, with Workload Identity. docs/deploy.md adds the plugin to the image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../fleet
images:
  - name: registry.example.com/fluxaudit
    newName: registry.example.com/fluxaudit-gke
patches:
  - patch: |-
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: fluxaudit
        namespace: fluxaudit
        annotations:
          iam.gke.io/gcp-service-account: fluxaudit@PROJECT.iam.gserviceaccount.com
