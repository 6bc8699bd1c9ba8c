apiVersion: batch/v1
kind: CronJob
metadata:
  name: fluxaudit-shards
  namespace: fluxaudit
  labels:
    fluxaudit-job: snapshot
spec:
  schedule: "0 1 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 3000
      completionMode: Indexed
      # The count in --shard must be the same.
      completions: 4
      parallelism: 4
      backoffLimitPerIndex: 1
      # After exit 4 the snapshot is stored with its gaps. It fails only its own index, and is not retried.
      podFailurePolicy:
        rules:
          - action: FailIndex
            onExitCodes:
              containerName: fluxaudit
              operator: In
              values: [2, 3, 4]
      template:
        metadata:
          labels:
            app.kubernetes.io/name: fluxaudit
        spec:
          serviceAccountName: fluxaudit
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: fluxaudit
              image: registry.example.com/fluxaudit:latest
              args:
                - snapshot
                - --all-contexts
                - --kubeconfig=/etc/fluxaudit/kubeconfig
                - --shard=$(JOB_COMPLETION_INDEX)/4
                - --output=s3://$(BUCKET)/inbox/shard-$(JOB_COMPLETION_INDEX).snapshot
              envFrom:
                - prefix: FLUXAUDIT_S3_
                  secretRef: {name: fluxaudit-s3}
              env:
                - name: BUCKET
                  valueFrom:
                    secretKeyRef: {name: fluxaudit-s3, key: BUCKET}
                - name: JOB_COMPLETION_INDEX
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
                - name: HOME
                  value: /tmp
              resources:
                requests:
                  cpu: 500m
                  memory: 256Mi
                limits:
                  memory: 512Mi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: kubeconfig
                  mountPath: /etc/fluxaudit
                  readOnly: true
                - name: tmp
                  mountPath: /tmp
          volumes:
            - name: kubeconfig
              secret:
                secretName: fluxaudit-kubeconfig
            - name: tmp
              emptyDir:
                sizeLimit: 1Gi
