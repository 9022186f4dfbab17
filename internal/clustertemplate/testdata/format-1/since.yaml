kind: Cluster
metadata: {name: main}
spec: {since: 2026-01-01}
