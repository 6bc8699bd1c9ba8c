{{- define "shop.labels" -}}
  {{- /* A comment comes first. */ -}}
chart: {{ .Chart.Name }}-{{ .Chart.Version }}
version: {{ .Chart.AppVersion | quote }}
{{- end }}
{{- define "shop.nothing" }} {{ end }}
{{- define "cache.size" }}large{{ end }}
