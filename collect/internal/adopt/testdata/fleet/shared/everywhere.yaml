# everywhere: ask the team first
apiVersion: apps/v1
kind: Deployment
metadata:
  name: everywhere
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
