# by-variable: ask the team first
apiVersion: apps/v1
kind: Deployment
metadata:
  name: by-variable
  namespace: shop
  labels:
    tier: web # for the dashboards
spec:
  replicas: ${workers}
  template:
    spec:
      containers:
        - name: app
          image: example.com/app:${version}
