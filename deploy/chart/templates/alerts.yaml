{{- if and (ne .Values.mode "spoke") .Values.metrics.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "fluxaudit.name" . }}
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.metrics.prometheusRule.labels }}
  labels: {{- toYaml . | nindent 4 }}
  {{- end }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
