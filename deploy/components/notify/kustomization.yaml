# Sends what is new to Flux's notification-controller and, if the Secret fluxaudit-notify has a WEBHOOK, to that URL.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, labelSelector: "fluxaudit-job in (audit, report)"}
    patch: |-
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: any}
      spec:
        jobTemplate:
          spec:
            template:
              spec:
                containers:
                  - name: fluxaudit
                    env:
                      - name: FLUXAUDIT_NOTIFY_FLUX
                        value: http://notification-controller.flux-system.svc
                      - name: FLUXAUDIT_NOTIFY_WEBHOOK
                        valueFrom:
                          secretKeyRef: {name: fluxaudit-notify, key: WEBHOOK, optional: true}
