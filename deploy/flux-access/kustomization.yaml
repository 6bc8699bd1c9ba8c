# For Flux's own kustomization.yaml, and not for fluxaudit's. It admits fluxaudit's pods to Flux's artifacts and events.
# A policy of our own would isolate the controllers where Flux has none. This patch then finds nothing, and changes nothing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: NetworkPolicy, name: allow-egress}
    patch: |-
      - op: add
        path: /spec/ingress/-
        value:
          from:
            - namespaceSelector:
                matchLabels: {kubernetes.io/metadata.name: fluxaudit}
              podSelector:
                matchLabels: {app.kubernetes.io/name: fluxaudit}
          ports:
            - {protocol: TCP, port: 9090}
