# in-base: ask the team first
apiVersion: apps/v1
kind: Deployment
metadata:
  name: in-base
  namespace: shop
  labels:
    tier: web # for the dashboards
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: app
          image: example.com/app:1.0.0
---
# retagged: ask the team first
apiVersion: apps/v1
kind: Deployment
metadata:
  name: retagged
  namespace: shop
  labels:
    tier: web # for the dashboards
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: app
          image: example.com/api:1.3.0
---
# patched: ask the team first
apiVersion: apps/v1
kind: Deployment
metadata:
  name: patched
  namespace: shop
  labels:
    tier: web # for the dashboards
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: app
          image: example.com/app:1.0.0
