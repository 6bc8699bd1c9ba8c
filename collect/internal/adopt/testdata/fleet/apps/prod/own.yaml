# own: ask the team first
apiVersion: apps/v1
kind: Deployment
metadata:
  name: own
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
          env:
            - {name: TOKEN, value: canary}
---
# defaulted: ask the team first
apiVersion: apps/v1
kind: Deployment
metadata:
  name: defaulted
  namespace: shop
  labels:
    tier: web # for the dashboards
spec:
  replicas: ${unset:=2}
  template:
    spec:
      containers:
        - name: app
          image: example.com/app:1.0.0
