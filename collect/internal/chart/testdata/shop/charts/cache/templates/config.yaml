{{- define "cache.size" }}small{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  size: {{ include "cache.size" . }}
  tier: {{ .Values.global.tier }}
