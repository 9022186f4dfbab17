apiVersion: flotilla.oam.dev/v1alpha1
kind: PreviewPolicy
metadata:
  creationTimestamp: "2027-01-01T06:26:13Z"
  generation: 1
  name: default
spec:
  defaultTTL: 24h
  domain: previews.example.com
  maxPerNamespace: 1
  maxTTL: 168h
  namespaces:
  - default
  publishVia: Ingress
  quota:
    requests.cpu: "4"
    requests.memory: 8Gi
  secrets:
  - name: preview-password
    namespace: default
