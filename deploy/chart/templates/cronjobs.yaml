{{- $jobs := list }}
{{- if ne .Values.mode "spoke" }}
{{- $jobs = .Values.check.enabled | ternary (list "audit" "check") (list "audit") }}
{{- if and .Values.check.enabled (not (or .Values.notify.webhookSecret .Values.notify.flux)) }}
{{- fail "check.enabled needs notify.webhookSecret or notify.flux, because a check only notifies" }}
{{- end }}
{{- end }}
{{- range $jobs }}
{{- $isCheck := eq . "check" }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "fluxaudit.name" $ }}{{ if $isCheck }}-check{{ end }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    fluxaudit-job: {{ . }}
spec:
  schedule: {{ $isCheck | ternary $.Values.check.schedule $.Values.schedule | quote }}
  timeZone: {{ quote $.Values.timeZone }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: {{ $isCheck | ternary 300 3600 }}
  {{- if $isCheck }}
  successfulJobsHistoryLimit: 1
  {{- end }}
  jobTemplate:
    spec:
      activeDeadlineSeconds: {{ $isCheck | ternary 900 3000 }}
      # A check's retry is the next check.
      backoffLimit: {{ $isCheck | ternary 0 1 }}
      # After exit 3 or 4 the report is archived, and exit 2 is a wrong argument. A retry would change neither.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes:
              containerName: fluxaudit
              operator: In
              values: [2, 3, 4]
      template: {{- include "fluxaudit.pod" (dict "root" $ "isCheck" $isCheck) | nindent 8 }}
{{- end }}
