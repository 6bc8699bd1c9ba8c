# Holds the reports' volume for ten minutes, for kubectl cp. fluxaudit's own image has no tar.
apiVersion: v1
kind: Pod
metadata:
  name: fluxaudit-reader
  namespace: fluxaudit
spec:
  serviceAccountName: fluxaudit
  automountServiceAccountToken: false
  restartPolicy: Never
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: reader
      image: busybox:1.37
      command: [sleep, "600"]
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - name: reports
          mountPath: /reports
          readOnly: true
  volumes:
    - name: reports
      persistentVolumeClaim:
        claimName: fluxaudit-reports
