resources:
- ../base
- own.yaml
- releases.yaml
- set.yaml
images:
- name: example.com/api
  newTag: 1.3.0
patches:
- target: {name: patched}
  patch: |
    - op: replace
      path: /spec/replicas
      value: 2
