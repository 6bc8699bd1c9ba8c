# For a cluster that cannot be reached from outside: it snapshots itself to the bucket.
# The Secret fluxaudit-s3 also holds CLUSTER_NAME, which must differ for each cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/s3
patches:
  - target: {kind: CronJob}
    patch: |-
      - {op: replace, path: /metadata/labels/fluxaudit-job, value: snapshot}
      - {op: replace, path: /spec/schedule, value: "0 1 * * *"}
      - op: replace
        path: /spec/jobTemplate/spec/template/spec/containers/0/args
        value:
          - snapshot
          - --cluster-name=$(CLUSTER_NAME)
          - --output=s3://$(BUCKET)/inbox/$(CLUSTER_NAME).snapshot
  - target: {kind: CronJob}
    patch: |-
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: any}
      spec:
        jobTemplate:
          spec:
            template:
              spec:
                containers:
                  - name: fluxaudit
                    env:
                      - name: CLUSTER_NAME
                        valueFrom:
                          secretKeyRef: {name: fluxaudit-s3, key: CLUSTER_NAME}
