{{- if and (ne .Values.mode "spoke") .Values.config }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "fluxaudit.name" . }}-config
  namespace: {{ quote .Release.Namespace }}
data:
  config.yaml: | {{- toYaml .Values.config | nindent 4 }}
{{- end }}
