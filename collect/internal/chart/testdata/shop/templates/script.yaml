apiVersion: v1
kind: ConfigMap
metadata:
  name: script
data:
  first: |
    one
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
data:
  last: |
    two
