apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  {{- (.Files.Glob "files/*").AsConfig | nindent 2 }}
  greeting: {{ tpl .Values.greeting . }}
  imported: {{ .Values.imported | toJson | quote }}
  release: {{ .Release.Service }} {{ .Release.IsUpgrade }} {{ .Release.IsInstall }}
  cluster: {{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.GitVersion }} {{ .Capabilities.KubeVersion.Minor }}
  apis: "{{ .Capabilities.APIVersions.Has "example.com/v1" }} {{ has "example.com/v2" .Capabilities.APIVersions }}"
  loops: "{{ range until 3 }} {{- . }} {{ end }}|{{ range $i := untilStep 4 0 -2 -}} {{ $i }}{{ else }}none{{ end }}|{{ seq 2 4 }}|{{ until -2 }}"
  text: "{{ repeat 2 "ab" }}{{ include "shop.nothing" . }}{{ range list }}{{ end }}{{ keys .Values.limits | sortAlpha }}"
