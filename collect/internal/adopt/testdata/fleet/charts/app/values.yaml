replicaCount: 1
image: {repository: example.com/app, tag: ""}
resources: {}
