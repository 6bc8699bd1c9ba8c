{{/* The pod of the nightly run or, with isCheck, of the light check. That gets no signing key and pushes no metrics. */}}
{{- define "fluxaudit.pod" -}}
{{- $v := .root.Values }}
{{- $name := include "fluxaudit.name" .root }}
{{- $signs := and $v.archive.signKeySecret (not .isCheck) }}
{{- $labels := dict "app.kubernetes.io/name" "fluxaudit" }}
{{- $affinity := deepCopy $v.affinity }}
{{- if and $v.check.enabled (not $v.archive.url) }}
{{- /* The volume attaches to one node at a time, so a pod joins the one that has it. With no such pod, any node will do. */}}
{{- $_ := set $labels "app.kubernetes.io/instance" $name }}
{{- $term := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" $labels) }}
{{- $affinity = merge $affinity (dict "podAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" (list $term))) }}
{{- end }}
{{- /* The user is the image's. The group makes the volume writable. OpenShift chooses both, and refuses any others. */}}
{{- $security := dict "runAsNonRoot" true "fsGroupChangePolicy" "OnRootMismatch" "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- if not (.root.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- $_ := set $security "fsGroup" 65532 }}
{{- end -}}
metadata:
  labels: {{- merge (dict) $labels $v.podLabels | toYaml | nindent 4 }}
  {{- with $v.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ $name }}
  restartPolicy: Never
  securityContext: {{- mergeOverwrite $security $v.podSecurityContext | toYaml | nindent 4 }}
  {{- range $key, $value := dict "affinity" $affinity "imagePullSecrets" $v.imagePullSecrets "nodeSelector" $v.nodeSelector "tolerations" $v.tolerations }}
  {{- with $value }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  containers:
    - name: fluxaudit
      {{- $unpublished := "image.repository and image.tag must name your own build of the Dockerfile" }}
      image: {{ print (required $unpublished $v.image.repository) ":" (required $unpublished $v.image.tag) | quote }}
      args:
        - run
        - {{ print "--archive=" ($v.archive.url | default "/reports") | quote }}
        - {{ .isCheck | ternary "--light" (print "--keep=" (int $v.archive.keep)) }}
        {{- if eq $v.mode "fleet" }}
        - --all-contexts
        - --kubeconfig=/etc/fluxaudit/kubeconfig
        {{- end }}
        {{- with $v.clusterName }}
        - {{ print "--cluster-name=" . | quote }}
        {{- end }}
        {{- if $v.rbac.helmReleases }}
        - --helm-releases
        {{- end }}
        {{- if $v.config }}
        - --config=/etc/fluxaudit-config/config.yaml
        {{- end }}
        {{- if $signs }}
        - --sign-key=/etc/fluxaudit-sign-key/key.pem
        {{- end }}
        {{- range and .isCheck $v.check.auditLogs | default $v.auditLogs }}
        - {{ print "--audit-log=" . | quote }}
        {{- end }}
        {{- with $v.notify.format }}
        - --notify-format={{ . }}
        {{- end }}
        {{- if ne $v.notify.severity "warning" }}
        - --notify-severity={{ $v.notify.severity }}
        {{- end }}
        {{- if and $v.notify.flux (ne $v.fluxNamespace "flux-system") }}
        - --notify-root={{ $v.fluxNamespace }}/{{ $v.fluxNamespace }}
        {{- end }}
        {{- if and $v.metrics.pushgateway (not .isCheck) }}
        - {{ print "--pushgateway=" $v.metrics.pushgateway | quote }}
        {{- end }}
        {{- range $v.args }}
        - {{ quote . }}
        {{- end }}
      env:
        {{- if $v.notify.flux }}
        - name: FLUXAUDIT_NOTIFY_FLUX
          value: http://notification-controller.{{ $v.fluxNamespace }}.svc
        {{- end }}
        {{- with $v.notify.webhookSecret }}
        - name: FLUXAUDIT_NOTIFY_WEBHOOK
          valueFrom:
            secretKeyRef: {name: {{ quote . }}, key: WEBHOOK}
        {{- end }}
        - name: HOME
          value: /tmp
        {{- with $v.env }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $v.envFrom }}
      envFrom: {{- toYaml . | nindent 8 }}
      {{- end }}
      resources: {{- toYaml $v.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        {{- if eq $v.mode "fleet" }}
        - {name: kubeconfig, mountPath: /etc/fluxaudit, readOnly: true}
        {{- end }}
        {{- if $v.config }}
        - {name: config, mountPath: /etc/fluxaudit-config, readOnly: true}
        {{- end }}
        {{- if $signs }}
        - {name: sign-key, mountPath: /etc/fluxaudit-sign-key, readOnly: true}
        {{- end }}
        {{- if not $v.archive.url }}
        - {name: reports, mountPath: /reports}
        {{- end }}
        - {name: tmp, mountPath: /tmp}
        {{- with $v.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    {{- if eq $v.mode "fleet" }}
    - name: kubeconfig
      secret: {secretName: {{ quote $v.fleet.kubeconfigSecret }}}
    {{- end }}
    {{- if $v.config }}
    - name: config
      configMap: {name: {{ $name }}-config}
    {{- end }}
    {{- if $signs }}
    - name: sign-key
      secret: {secretName: {{ quote $v.archive.signKeySecret }}}
    {{- end }}
    {{- if not $v.archive.url }}
    - name: reports
      persistentVolumeClaim: {claimName: {{ $v.archive.volume.existingClaim | default (print $name "-reports") | quote }}}
    {{- end }}
    - name: tmp
      emptyDir: {sizeLimit: 4Gi}
    {{- with $v.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
