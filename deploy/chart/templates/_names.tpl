{{/* A CronJob's name has at most 52 characters, and the check's adds six. */}}
{{- define "fluxaudit.name" -}}
{{ contains "fluxaudit" .Release.Name | ternary .Release.Name (print .Release.Name "-fluxaudit") | trunc 46 | trimSuffix "-" }}
{{- end }}

{{- define "fluxaudit.subjects" -}}
{{ prepend .Values.rbac.subjects (dict "kind" "ServiceAccount" "name" (include "fluxaudit.name" .) "namespace" .Release.Namespace) | toYaml }}
{{- end }}
