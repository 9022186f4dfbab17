image:
  registry: docker.io
  repository: library/traefik

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 512Mi}
