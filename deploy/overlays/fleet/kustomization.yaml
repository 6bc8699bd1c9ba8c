# Audits every context of the kubeconfig in the Secret fluxaudit-kubeconfig.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
patches:
  - target: {kind: CronJob}
    patch: |-
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --all-contexts}
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --kubeconfig=/etc/fluxaudit/kubeconfig}
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/volumeMounts/-
        value: {name: kubeconfig, mountPath: /etc/fluxaudit, readOnly: true}
      - op: add
        path: /spec/jobTemplate/spec/template/spec/volumes/-
        value: {name: kubeconfig, secret: {secretName: fluxaudit-kubeconfig}}
