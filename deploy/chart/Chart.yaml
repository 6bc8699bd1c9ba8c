apiVersion: v2
name: fluxaudit
description: Finds what people changed by hand in clusters that run Flux.
version: 0.1.0
# For the CronJob's timeZone and podFailurePolicy.
kubeVersion: ">=1.27.0-0"
