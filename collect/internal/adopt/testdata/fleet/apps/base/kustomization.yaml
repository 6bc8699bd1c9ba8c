resources: [in-base.yaml, variables.yaml, release.yaml]
