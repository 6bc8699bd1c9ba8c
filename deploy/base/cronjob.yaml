apiVersion: batch/v1
kind: CronJob
metadata:
  name: fluxaudit
  namespace: fluxaudit
  # Components choose their jobs by this: a snapshot job only reads clusters, a report job only reports, and an audit does both.
  labels:
    fluxaudit-job: audit
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 3000
      backoffLimit: 1
      # After exit 3 or 4 the report is archived, and exit 2 is a wrong argument. A retry would change neither.
      podFailurePolicy:
        rules:
          - action: FailJob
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
            # The user is the image's, or the one that OpenShift gives. The group makes the volume writable.
            runAsNonRoot: true
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: fluxaudit
              image: registry.example.com/fluxaudit:latest
              args:
                - run
                - --archive=/reports
                - --keep=30
              env:
                - name: HOME
                  value: /tmp
              # From docs/performance.md: room for 100,000 objects with a baseline and every format.
              resources:
                requests:
                  cpu: 500m
                  memory: 768Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: reports
                  mountPath: /reports
                - name: tmp
                  mountPath: /tmp
          volumes:
            - name: reports
              persistentVolumeClaim:
                claimName: fluxaudit-reports
            - name: tmp
              emptyDir:
                sizeLimit: 4Gi
