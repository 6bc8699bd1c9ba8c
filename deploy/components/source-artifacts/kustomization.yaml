# Builds each Kustomization from its source's artifact, which settles most unknown verdicts.
# Where Flux has NetworkPolicies, it needs ../../flux-access too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, labelSelector: "fluxaudit-job in (audit, snapshot)"}
    patch: |-
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: "--source-artifacts"}
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: "--source-controller=http://source-controller.flux-system.svc"}
