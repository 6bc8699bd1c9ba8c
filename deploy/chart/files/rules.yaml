# The rules of deploy/account/rbac.yaml. A test keeps the two the same.
- apiGroups: [""]
  resources:
    - configmaps
    - endpoints
    - limitranges
    - namespaces
    - nodes
    - persistentvolumeclaims
    - persistentvolumes
    - pods
    - podtemplates
    - replicationcontrollers
    - resourcequotas
    - serviceaccounts
    - services
  verbs: [get, list]
- apiGroups:
    # Flux and the Flux Operator
    - fluxcd.controlplane.io
    - helm.toolkit.fluxcd.io
    - image.toolkit.fluxcd.io
    - kustomize.toolkit.fluxcd.io
    - notification.toolkit.fluxcd.io
    - source.extensions.fluxcd.io
    - source.toolkit.fluxcd.io
    # Kubernetes
    - admissionregistration.k8s.io
    - apiextensions.k8s.io
    - apiregistration.k8s.io
    - apps
    - autoscaling
    - batch
    - discovery.k8s.io
    - flowcontrol.apiserver.k8s.io
    - networking.k8s.io
    - node.k8s.io
    - policy
    - rbac.authorization.k8s.io
    - resource.k8s.io
    - scheduling.k8s.io
    - storage.k8s.io
    # Common add-ons. OpenShift's Routes are left out, because they hold private keys.
    - actions.github.com
    - apiextensions.crossplane.io
    - argoproj.io
    - autoscaling.k8s.io
    - bitnami.com
    - ceph.rook.io
    - cert-manager.io
    - cilium.io
    - cloud.google.com
    - config.gatekeeper.sh
    - constraints.gatekeeper.sh
    - crd.projectcalico.org
    - elbv2.k8s.aws
    - eventing.knative.dev
    - extensions.istio.io
    - external-secrets.io
    - externaldns.k8s.io
    - flagger.app
    - gateway.envoyproxy.io
    - gateway.networking.k8s.io
    - infra.contrib.fluxcd.io
    - k8s.cni.cncf.io
    - k8s.nginx.org
    - kafka.strimzi.io
    - karpenter.k8s.aws
    - karpenter.sh
    - keda.sh
    - kyverno.io
    - linkerd.io
    - longhorn.io
    - metallb.io
    - monitoring.coreos.com
    - monitoring.googleapis.com
    - mutations.gatekeeper.sh
    - networking.gke.io
    - networking.istio.io
    - nfd.k8s-sigs.io
    - onepassword.com
    - opentelemetry.io
    - operator.tigera.io
    - operators.coreos.com
    - pkg.crossplane.io
    - policies.kyverno.io
    - policy.linkerd.io
    - postgresql.cnpg.io
    - projectcalico.org
    - projectcontour.io
    - rabbitmq.com
    - secrets-store.csi.x-k8s.io
    - secrets.hashicorp.com
    - security.istio.io
    - serving.knative.dev
    - snapshot.storage.k8s.io
    - tailscale.com
    - telemetry.istio.io
    - templates.gatekeeper.sh
    - traefik.containo.us
    - traefik.io
    - trust.cert-manager.io
    - upgrade.cattle.io
    - volsync.backube
  resources: ["*"]
  verbs: [get, list]
# Not all of Velero's kinds: a DownloadRequest links to a backup, with its Secrets.
- apiGroups: [velero.io]
  resources: [backupstoragelocations, schedules, volumesnapshotlocations]
  verbs: [get, list]
