{{- $name := include "fluxaudit.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    aggregate-to-fluxaudit: "true"
rules: {{- concat (.Files.Get "files/rules.yaml" | fromYamlArray) .Values.rbac.rules | toYaml | nindent 2 }}
{{- if .Values.rbac.helmReleases }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-helm-releases
  labels:
    aggregate-to-fluxaudit: "true"
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list]
{{- end }}
---
# Kubernetes fills this with the rules of every role that has the label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-aggregated
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        aggregate-to-fluxaudit: "true"
{{- range list $name (print $name "-aggregated") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ . }}
subjects: {{- include "fluxaudit.subjects" $ | nindent 2 }}
{{- end }}
{{- if .Values.rbac.artifacts }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-artifacts
  namespace: {{ quote .Values.fluxNamespace }}
rules:
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-artifacts
  namespace: {{ quote .Values.fluxNamespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-artifacts
subjects: {{- include "fluxaudit.subjects" . | nindent 2 }}
{{- end }}
{{- if and (eq .Values.mode "spoke") .Values.spoke.token }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-token
  namespace: {{ quote .Release.Namespace }}
  annotations:
    kubernetes.io/service-account.name: {{ $name }}
type: kubernetes.io/service-account-token
{{- end }}
