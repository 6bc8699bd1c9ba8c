# Archives to a bucket, in place of the volume. The Secret fluxaudit-s3 holds BUCKET and the AWS_* variables.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
patches:
  - target: {kind: CronJob}
    patch: |-
      - {op: replace, path: /spec/jobTemplate/spec/template/spec/containers/0/args/1, value: "--archive=s3://$(BUCKET)/archive"}
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/envFrom
        value: [{secretRef: {name: fluxaudit-s3}}]
      - {op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/volumeMounts/0}
      - {op: remove, path: /spec/jobTemplate/spec/template/spec/volumes/0}
  - patch: |-
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: fluxaudit-reports, namespace: fluxaudit}
