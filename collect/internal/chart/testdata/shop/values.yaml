replicas: 1
global: {tier: web}
greeting: "{{ .Release.Name }} in {{ .Release.Namespace }}"
ports: [80, 443]
limits: {cpu: 500m, memory: 1Gi}
sessions: {enabled: true}
tags: {pages: false}
