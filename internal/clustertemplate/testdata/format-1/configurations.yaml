# The fields that hold the name of another object of the template, and follow it
# when it gets the cluster's prefix. A template can add its own.
nameReference:
  - group: cluster.x-k8s.io
    kind: Cluster
    fieldSpecs:
      - path: spec/clusterName
      - path: spec/template/spec/clusterName
      - path: metadata/labels/cluster.x-k8s.io\/cluster-name
      - path: spec/selector/matchLabels/cluster.x-k8s.io\/cluster-name
      - path: spec/template/metadata/labels/cluster.x-k8s.io\/cluster-name
      - path: spec/clusterSelector/matchLabels/cluster.x-k8s.io\/cluster-name
  - group: cluster.x-k8s.io
    kind: ClusterClass
    fieldSpecs:
      - {kind: Cluster, path: spec/topology/class}
      - {kind: Cluster, path: spec/topology/classRef/name}
  - group: cluster.x-k8s.io
    kind: MachineDeployment
    fieldSpecs:
      - path: spec/selector/matchLabels/cluster.x-k8s.io\/deployment-name
      - path: spec/template/metadata/labels/cluster.x-k8s.io\/deployment-name
  - group: infrastructure.cluster.x-k8s.io
    fieldSpecs:
      - path: spec/infrastructureRef/name
      - path: spec/template/spec/infrastructureRef/name
      - path: spec/machineTemplate/infrastructureRef/name
      - path: spec/machineTemplate/spec/infrastructureRef/name
  - group: controlplane.cluster.x-k8s.io
    fieldSpecs:
      - {kind: Cluster, path: spec/controlPlaneRef/name}
      # A managed control plane may be the infrastructure too.
      - {kind: Cluster, path: spec/infrastructureRef/name}
  - group: bootstrap.cluster.x-k8s.io
    fieldSpecs:
      - path: spec/bootstrap/configRef/name
      - path: spec/template/spec/bootstrap/configRef/name
  - version: v1
    kind: Secret
    fieldSpecs:
      - {kind: VClusterEnvironment, path: spec/secrets/name}
      - {kind: ClusterResourceSet, path: spec/resources/name}
      - {group: cluster.x-k8s.io, path: spec/template/spec/bootstrap/dataSecretName}
      - {group: bootstrap.cluster.x-k8s.io, path: spec/template/spec/files/contentFrom/secret/name}
      - {group: controlplane.cluster.x-k8s.io, path: spec/kubeadmConfigSpec/files/contentFrom/secret/name}
  - version: v1
    kind: ConfigMap
    fieldSpecs:
      - {kind: ClusterResourceSet, path: spec/resources/name}
