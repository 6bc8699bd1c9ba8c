{{- if not (or (eq .Values.mode "spoke") .Values.archive.url .Values.archive.volume.existingClaim) }}
{{- $name := print (include "fluxaudit.name" .) "-reports" }}
{{- $live := lookup "v1" "PersistentVolumeClaim" .Release.Namespace $name }}
{{- /*
Helm waits for a release's claims to be bound, and most classes bind one only when its first pod runs, which may be tonight.
So a hook makes the claim, and it joins the release once it is bound. `helm template` sees no cluster, and gives a plain claim.
*/}}
{{- $isHook := and (not $live) (lookup "v1" "Namespace" "" "kube-system") }}
{{- if or (not $live) (eq (dig "status" "phase" "" $live) "Bound") }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/managed-by: {{ .Release.Service }}
  annotations:
    helm.sh/resource-policy: keep
    {{- if $isHook }}
    helm.sh/hook: pre-install,pre-upgrade
    # The default would first delete a claim of this name.
    helm.sh/hook-delete-policy: hook-failed
    meta.helm.sh/release-name: {{ quote .Release.Name }}
    meta.helm.sh/release-namespace: {{ quote .Release.Namespace }}
    {{- end }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.archive.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.archive.volume.size }}
{{- end }}
{{- end }}
