# Changes to manifests, and what a real API server answers. The type revisions in refusals_test.go says how to read them.
- apiVersion: apps/v1
  kind: Deployment
  body: "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: a}]}}, @}"
  accepted:
    - ["", "replicas: 3"]
    - ["strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", "strategy: {type: Recreate}"]
    - ["", "colour: red"]
  invalid:
    - ["", "strategy: {type: Recreate}"]
    - ["", "strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}"]
    - ["", "replicas: -1"]
  unreadable: [["", "replicas: '2'"], ["", "replicas: 1.5"], ["", "paused: 'no'"], ["", "strategy: Recreate"]]
- apiVersion: apps/v1
  kind: Deployment
  body: "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: a}, {@}]}}}"
  accepted:
    - ["name: b, image: b", "name: b, image: c, resources: {requests: {cpu: 500m}, limits: {cpu: 1}}, ports: [{containerPort: 80, name: web}]"]
    - ["name: b, image: b, livenessProbe: {tcpSocket: {port: 80}}", "name: b, image: b, livenessProbe: {httpGet: {port: web}}"]
  invalid:
    - ["name: b, image: b", "name: b, image: b, resources: {requests: {cpu: 2}, limits: {cpu: 1}}"]
    - ["name: b, image: b", "name: b"]
    - ["name: b, image: b", "name: My_App, image: b"]
    - ["name: b, image: b", "name: b, image: b, imagePullPolicy: always"]
    - ["name: b, image: b", "name: b, image: b, volumeMounts: [{name: gone, mountPath: /a}]"]
    - ["name: b, image: b", "name: b, image: b, ports: [{containerPort: 70000}]"]
    - ["name: b, image: b", "name: b, image: b, ports: [{containerPort: 80, name: a-name-that-is-too-long}]"]
    - ["name: b, image: b", "name: b, image: b, env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"]
    - ["name: b, image: b", "name: b, image: b, readinessProbe: {tcpSocket: {port: 80}, httpGet: {port: 80}}"]
  unreadable:
    - ["name: b, image: b", "name: b, image: b, env: [{name: A, value: 1}]"]
    - ["name: b, image: b", "name: b, image: b, resources: {limits: {memory: 1Gb}}"]
    - ["name: b, image: b", "name: b, image: b, args: one"]
- apiVersion: apps/v1
  kind: Deployment
  body: "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: a}, @]}}}"
  coOwned: "spec: {template: {spec: {containers: [{name: proxy, workingDir: /tmp}]}}}"
  invalid: [["{name: proxy, image: proxy}", ""]]
- apiVersion: apps/v1
  kind: Deployment
  body: "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {@}}, spec: {containers: [{name: app, image: a}]}}}"
  invalid: [["a: b", "a: c"], ["a: b", "a: b, version: 1.0+build"]]
- {apiVersion: apps/v1, kind: Deployment, invalid: [[a, b]], body: &selected "spec: {selector: {matchLabels: {a: @}},
    template: {metadata: {labels: {a: @}}, spec: {containers: [{name: app, image: a}]}}}"}
- {apiVersion: apps/v1, kind: DaemonSet, invalid: [[a, b]], body: *selected}
- {apiVersion: apps/v1, kind: ReplicaSet, invalid: [[a, b]], body: *selected}
- {apiVersion: apps/v1, kind: StatefulSet, invalid: [[a, b]], body: *selected}
- apiVersion: apps/v1
  kind: StatefulSet
  body: "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: a}]}}, @}"
  accepted:
    - ["podManagementPolicy: OrderedReady", ""]
    - ["", "minReadySeconds: 5"]
    - - &claims "volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
      - "volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]"
  invalid:
    - ["serviceName: a", "serviceName: b"]
    - ["podManagementPolicy: Parallel", ""]
    - [*claims, "volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]"]
    - [*claims, ""]
- {apiVersion: apps/v1, kind: ControllerRevision, body: "revision: 1\ndata: {a: @}", invalid: [[a, b]]}
- apiVersion: batch/v1
  kind: Job
  body: "spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: a}]}}, @}"
  accepted:
    - ["", "backoffLimit: 1"]
    - ["", "completions: 1, completionMode: NonIndexed"]
    - ["completionMode: Indexed, completions: 2, parallelism: 2", "completionMode: Indexed, completions: 3, parallelism: 3"]
    - [&policy "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}]}", *policy]
  invalid:
    - ["completions: 2", "completions: 3"]
    - ["completionMode: Indexed, completions: 2", "completionMode: Indexed, completions: 3"]
    - ["completions: 1", "completions: 1, completionMode: Indexed"]
    - ["", *policy]
    - ["", "managedBy: example.com/queue"]
    - ["completionMode: Indexed, completions: 2", "completionMode: Indexed, completions: 2, backoffLimitPerIndex: 0"]
    - ["completionMode: Indexed, completions: 2", "completionMode: Indexed, completions: 2, successPolicy: {rules: [{succeededCount: 1}]}"]
- apiVersion: batch/v1
  kind: Job
  body: "spec: {manualSelector: true, selector: {matchLabels: {@}},
    template: {metadata: {labels: {a: b, c: d}}, spec: {restartPolicy: Never, containers: [{name: app, image: a}]}}}"
  invalid: [["a: b", "c: d"]]
- apiVersion: batch/v1
  kind: Job
  body: "spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, @}]}}}"
  accepted: [["image: a, env: [{name: A, value: a}]", "image: a, env: [{name: A, value: a}]"]]
  invalid: [["image: a", "image: b"], ["image: a, workingDir: /a", "image: a"], ["image: a, env: [{name: A}, {name: B}]", "image: a, env: [{name: A}]"]]
- apiVersion: batch/v1
  kind: Job
  body: "spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: a}], @}}}"
  accepted: [["", "nodeSelector: {a: b}"]]
  invalid: [["", "hostname: a"]]
- apiVersion: batch/v1
  kind: CronJob
  body: "spec: {schedule: '@', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: a}]}}}}}"
  accepted: [["0 1 * * *", "*/5 * * * MON"]]
  invalid: [["0 1 * * *", "0 0 1 * * *"]]
- apiVersion: batch/v1
  kind: CronJob
  body: "spec: {schedule: '0 1 * * *', jobTemplate: {spec: {template: {spec: {containers: [{name: app, image: a}], @}}}}}"
  invalid: [["restartPolicy: Never", ""]]
- apiVersion: v1
  kind: Pod
  body: "spec: {containers: [{name: app, @}]}"
  accepted: [["image: a:1", "image: a:2"]]
  invalid: [["image: a", "image: a, args: [b]"], ["image: a, args: [b]", "image: a"]]
- apiVersion: v1
  kind: PersistentVolumeClaim
  body: "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, @}"
  accepted: [["", "storageClassName: fast"], ["", "volumeName: disk"], ["", "volumeMode: Filesystem"]]
  invalid:
    - ["storageClassName: slow", "storageClassName: fast"]
    - ["storageClassName: ''", "storageClassName: fast"]
    - ["storageClassName: ''", ""]
    - ["volumeName: disk", ""]
    - ["", "volumeMode: Block"]
    - ["", "selector: {matchLabels: {a: b}}"]
    - ["", "dataSource: {kind: PersistentVolumeClaim, name: a}"]
    - ["dataSourceRef: {apiGroup: a.example, kind: A, name: a}", "dataSourceRef: {apiGroup: a.example, kind: A, name: b}"]
- apiVersion: v1
  kind: PersistentVolumeClaim
  body: "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, @}"
  coOwned: "spec: {volumeName: disk}"
  accepted: [["volumeName: disk", ""]]
- apiVersion: v1
  kind: PersistentVolumeClaim
  body: "annotations: {volume.beta.kubernetes.io/storage-class: @}|spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}"
  invalid: [[a, b]]
- apiVersion: v1
  kind: PersistentVolumeClaim
  body: "spec: {accessModes: [@], resources: {requests: {storage: 2Gi}}}"
  invalid: [[ReadWriteOnce, ReadWriteMany]]
- apiVersion: v1
  kind: PersistentVolumeClaim
  body: &sized "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: @}}}"
  accepted: [[2Gi, 2048Mi]]
  invalid: [[2Gi, 1Gi], [2Gi, 3Gi], [2Gi, "2Gi}, limits: {storage: 3Gi"]]
- apiVersion: v1
  kind: PersistentVolumeClaim
  body: *sized
  status: "{phase: Bound, capacity: {storage: 2Gi}}"
  accepted: [[9Gi, 3Gi]]
  invalid: [[9Gi, 2Gi], [2Gi, 1Gi]]
- apiVersion: v1
  kind: PersistentVolume
  isClusterScoped: true
  body: "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, @}"
  accepted:
    - ["hostPath: {path: /a}", "hostPath: {path: /a}, persistentVolumeReclaimPolicy: Recycle"]
    - ["rbd: {monitors: [a], image: a}", "rbd: {monitors: [a], image: a}, mountOptions: [ro]"]
    - ["csi: {driver: a, volumeHandle: a}", "csi: {driver: a, volumeHandle: a, controllerExpandSecretRef: {name: a, namespace: a}}"]
    - - "hostPath: {path: /a}"
      - &pinned "hostPath: {path: /a}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}"
  invalid:
    - ["nfs: {server: a, path: /a}", "nfs: {server: b, path: /a}"]
    - ["nfs: {server: a, path: /a}", "hostPath: {path: /a}"]
    - ["csi: {driver: a, volumeHandle: a, volumeAttributes: {a: b, c: d}}", "csi: {driver: a, volumeHandle: a, volumeAttributes: {a: b}}"]
    - ["hostPath: {path: /a}", "hostPath: {path: /a}, volumeMode: Block"]
    - [*pinned, "hostPath: {path: /a}"]
- apiVersion: v1
  kind: Service
  body: "spec: {ports: [{port: 80}], @}"
  accepted:
    - ["clusterIP: None", ""]
    - ["", "type: NodePort"]
    - ["type: ExternalName, externalName: a.example", "clusterIP: None"]
    - ["", "type: LoadBalancer, loadBalancerClass: a.example/a"]
    - ["", "ipFamilies: [IPv4]"]
  invalid:
    - ["", "clusterIP: None"]
    - ["", "clusterIPs: [None]"]
    - ["", "ipFamilies: [IPv6]"]
    - ["type: LoadBalancer", "type: LoadBalancer, loadBalancerClass: a.example/a"]
    - ["type: LoadBalancer, loadBalancerClass: a.example/a", "type: LoadBalancer"]
    - ["type: LoadBalancer, externalTrafficPolicy: Local", "type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30001"]
- apiVersion: v1
  kind: Service
  body: "spec: {type: ClusterIP, ports: [@]}"
  accepted: [["{port: 80}", "{port: 80, name: a}, {port: 81, name: b}"]]
  invalid: [["{port: 80}", "{port: 80}, {port: 81}"], ["{port: 80}", "{port: 80, name: A}"], ["{port: 80}", "{port: 80, nodePort: 30002}"]]
- apiVersion: v1
  kind: ConfigMap
  body: "@"
  accepted: [["data: {a: b}", "immutable: true\ndata: {a: c}"], ["", "labels: {a: 1}|"], ["", "data: {a: null}"]]
  invalid:
    - ["immutable: true\ndata: {a: b}", "immutable: true\ndata: {a: c}"]
    - ["immutable: true\ndata: {a: b}", "immutable: true"]
    - ["immutable: true", ""]
    - ["", "data: {a/b: c}"]
    - ["", "labels: {a: b c}|"]
    - ["", "annotations: {a b: c}|"]
  unreadable: [["", "data: {a: 1}"], ["", "data: {a: true}"], ["", "binaryData: {a: not base64}"]]
- {apiVersion: v1, kind: Secret, body: "@", accepted: [["", "stringData: {a: b}"]], unreadable: [["", "stringData: {a: 1}"]]}
- apiVersion: v1
  kind: ResourceQuota
  body: "spec: {scopes: [@]}"
  accepted: [["BestEffort, Terminating", "Terminating, BestEffort"]]
  invalid: [[BestEffort, NotBestEffort]]
- apiVersion: v1
  kind: Node
  isClusterScoped: true
  body: "spec: {@}"
  accepted: [["", "providerID: a"]]
  invalid: [["providerID: a", "providerID: b"], ["podCIDR: 10.1.0.0/24", "podCIDR: 10.2.0.0/24"]]
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, body: &role "roleRef: {kind: ClusterRole, name: @}", invalid: [[a, b]]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, isClusterScoped: true, body: *role, accepted: [[a, a]], invalid: [[a, b]]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, body: "@", unreadable: [["", "rulez: []"]]}
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  isClusterScoped: true
  body: "@"
  accepted: [["value: 1", "value: 1\npreemptionPolicy: PreemptLowerPriority"]]
  invalid: [["value: 1", "value: 2"], ["value: 1", "value: 1\npreemptionPolicy: Never"]]
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, isClusterScoped: true, body: "handler: @", invalid: [[a, b]]}
- {apiVersion: networking.k8s.io/v1, kind: IngressClass, isClusterScoped: true, body: "spec: {controller: a.example/@}", invalid: [[a, b]]}
- {apiVersion: networking.k8s.io/v1, kind: IPAddress, isClusterScoped: true, name: "10.9.0.##", invalid: [[a, b]],
   body: "spec: {parentRef: {resource: widgets, name: @}}"}
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, isClusterScoped: true, body: "spec: {cidrs: ['fd0@:##::/112']}", invalid: [[a, b]]}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, body: "addressType: @", invalid: [[IPv4, IPv6]]}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  isClusterScoped: true
  body: "provisioner: @"
  accepted: [[a, "a\nallowVolumeExpansion: true\nreclaimPolicy: Delete"]]
  invalid: [[a, b], [a, "a\nparameters: {a: b}"], ["a\nreclaimPolicy: Retain", a], [a, "a\nvolumeBindingMode: WaitForFirstConsumer"]]
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  isClusterScoped: true
  body: "spec: {fsGroupPolicy: File, @}"
  accepted: [["", "attachRequired: true, volumeLifecycleModes: [Persistent], podInfoOnMount: true"]]
  invalid: [["", "attachRequired: false"], ["attachRequired: false", ""], ["", "volumeLifecycleModes: [Ephemeral]"]]
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttributesClass
  isClusterScoped: true
  body: "@"
  invalid: [[&attributes "driverName: a\nparameters: {a: b}", "driverName: b\nparameters: {a: b}"], [*attributes, "driverName: a\nparameters: {a: c}"]]
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, body: "storageClassName: @", invalid: [[a, b], [a, "a\nnodeTopology: {matchLabels: {a: b}}"]]}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, isClusterScoped: true, invalid: [[a, b]],
   body: "spec: {attacher: a, nodeName: @, source: {persistentVolumeName: a}}"}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, accepted: [[a, a]], invalid: [[a, b]],
   body: "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: @}}]}}"}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, accepted: [[a, a]], invalid: [[a, b]],
   body: "spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: @}}]}}}"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  isClusterScoped: true
  body: "spec: {@, resourceSliceCount: 1}}"
  invalid:
    - [&slice "driver: a, nodeName: a, pool: {name: a", "driver: b, nodeName: a, pool: {name: a"]
    - [*slice, "driver: a, nodeName: b, pool: {name: a"]
    - [*slice, "driver: a, nodeName: a, pool: {name: b"]
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, accepted: [["1", "2"]], invalid: [["1", "9"]],
   body: "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}, maxReplicas: 3, minReplicas: @}"}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, body: "spec: {minAvailable: 1, @}", invalid: [["", "maxUnavailable: 1"]]}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  isClusterScoped: true
  name: "things.g#.example.com"
  body: "spec: {group: g#.example.com, scope: Namespaced, names: {kind: Thing, plural: things},
    versions: [{name: @, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}"
  accepted: [[v1beta1, "v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, {name: v1"]]
  invalid: [[v1beta1, v1]]
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  isClusterScoped: true
  name: "things.g#.example.com"
  body: "spec: {group: g#.example.com, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}], @}"
  invalid:
    - [&names "scope: Namespaced, names: {kind: Thing, plural: things}", "scope: Cluster, names: {kind: Thing, plural: things}"]
    - [*names, "scope: Namespaced, names: {kind: Other, plural: things}"]
