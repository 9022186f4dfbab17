# The manifest of one cluster: kustomize build prints it. Edit the patches and run
# flotilla cluster sync. To move the template's commit, run flotilla cluster promote.
kind: Kustomization
apiVersion: kustomize.config.k8s.io/v1beta1
metadata:
  name: eu
  annotations:
    flotilla.oam.dev/format: "1"
resources:
  - TEMPLATE//?ref=COMMIT
patches:
  - path: since.yaml
    target:
      kind: Cluster
      name: main
namePrefix: eu-
transformers:
  - |
    apiVersion: builtin
    kind: PatchTransformer
    metadata: {name: environment}
    target: {group: flotilla.oam.dev, kind: VClusterEnvironment}
    options: {allowNameChange: true}
    patch: |
      kind: VClusterEnvironment
      metadata: {name: "eu"}
configurations:
  - configurations.yaml
