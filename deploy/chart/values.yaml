# cluster audits the cluster that it runs in, and fleet every context of a kubeconfig.
# spoke installs only the read-only account, on a cluster that a fleet reads.
mode: cluster

# Your own build of the Dockerfile. A spoke needs none.
image:
  repository: ""
  tag: ""
imagePullSecrets: []

# The name of this cluster in reports, messages and metrics. Without one it is in-cluster.
clusterName: ""
schedule: "0 2 * * *"
timeZone: Etc/UTC

fleet:
  # A Secret with the key kubeconfig.
  kubeconfigSecret: fluxaudit-kubeconfig
spoke:
  # Makes the Secret NAME-token, whose token lasts until it is deleted. Turn it off if the fleet signs in as one of rbac.subjects.
  token: true

archive:
  # s3://, gs:// or azblob://, in place of the volume. Credentials come from env, envFrom or the pod's identity.
  url: ""
  keep: 30
  # A Secret with the key key.pem, with which each run is signed.
  signKeySecret: ""
  volume:
    # Room for 30 runs of 100,000 objects. It can grow once the claim is bound, and never shrink.
    size: 20Gi
    storageClass: ""
    # A claim of your own, in place of NAME-reports.
    existingClaim: ""

notify:
  # A Secret with the key WEBHOOK, which holds the address of a chat's webhook.
  webhookSecret: ""
  # The webhook's body, if its address does not tell: json, slack, teams, google-chat or discord.
  format: ""
  # Sends events to notification-controller in fluxNamespace.
  flux: false
  severity: warning

# The light check notifies of what is new between two nightly runs, and archives nothing.
check:
  enabled: false
  schedule: "*/5 * * * *"
  # In place of auditLogs. Each check reads all of them, so name only recent files if you can.
  auditLogs: []

# Each is [CONTEXT=]PATH: a bucket's URL, or a path under volumeMounts. Only an audit log names a person.
auditLogs: []

metrics:
  # The Pushgateway's address. If it has a password, write $(NAME), and set NAME from a Secret under env.
  pushgateway: ""
  # Installs deploy/alerts.yaml for the Prometheus Operator.
  prometheusRule:
    enabled: false
    labels: {}

# The configuration, with the keys of docs/configuration.md.
config: {}

fluxNamespace: flux-system
rbac:
  # Allows port-forwards to every pod in fluxNamespace, by which artifacts are fetched.
  artifacts: true
  # Reads Helm's stored releases. It lets the account list every Secret.
  helmReleases: false
  # Rules for more kinds, as a message or `fluxaudit rbac` gives them.
  rules: []
  # Who else gets the account's rights, such as the group of a fleet's cloud identity.
  subjects: []
serviceAccount:
  annotations: {}

# The rest is for the pods of both the run and the check. args are more flags of `fluxaudit run`.
args: []
env: []
envFrom: []
volumes: []
volumeMounts: []
podLabels: {}
podAnnotations: {}
# Merged over the default, which sets no user, and on OpenShift no group.
podSecurityContext: {}
# Room for 100,000 objects.
resources:
  requests:
    cpu: 500m
    memory: 768Mi
  limits:
    memory: 1Gi
nodeSelector: {}
tolerations: []
# With the check and a volume, the default keeps both pods on one node. A required podAffinity replaces it.
affinity: {}
