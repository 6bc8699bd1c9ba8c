# One report on the snapshots that clusters or shards have put in the bucket. One that is too old is a coverage gap.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/s3
patches:
  - target: {kind: CronJob}
    patch: |-
      - {op: replace, path: /metadata/labels/fluxaudit-job, value: report}
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: "--from=s3://$(BUCKET)/inbox/"}
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: --max-age=12h}
      - {op: add, path: /spec/jobTemplate/spec/template/spec/automountServiceAccountToken, value: false}
  # Its own name lets it run beside a cluster's snapshot job.
  - target: {kind: CronJob}
    options: {allowNameChange: true}
    patch: |-
      - {op: replace, path: /metadata/name, value: fluxaudit-report}
