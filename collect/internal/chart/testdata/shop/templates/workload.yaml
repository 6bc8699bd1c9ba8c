apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "shop.labels" . | nindent 4 }}
  annotations:
    checksum: {{ include (print $.Template.BasePath "/config.yaml") . | sha256sum }}
spec:
  replicas: {{ .Values.replicas }}
  template:
    spec:
      containers:
        - name: app # A comment.
          args: ["--template", '{{ .Template.Name }}']
          resources: {limits: {{ toJson .Values.limits }}}
{{- range .Values.ports }}
---
apiVersion: v1
kind: Service
metadata: {name: port-{{ . }}}
spec:
  ports:
    - port: {{ . }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-upgrade
