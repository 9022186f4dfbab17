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
  # A ClusterClass's templates, in v1beta1 and then in v1beta2.
  - group: infrastructure.cluster.x-k8s.io
    fieldSpecs:
      - {kind: ClusterClass, path: spec/infrastructure/ref/name}
      - {kind: ClusterClass, path: spec/controlPlane/machineInfrastructure/ref/name}
      - {kind: ClusterClass, path: spec/workers/machineDeployments/template/infrastructure/ref/name}
      - {kind: ClusterClass, path: spec/workers/machinePools/template/infrastructure/ref/name}
      - {kind: ClusterClass, path: spec/infrastructure/templateRef/name}
      - {kind: ClusterClass, path: spec/controlPlane/machineInfrastructure/templateRef/name}
      - {kind: ClusterClass, path: spec/workers/machineDeployments/infrastructure/templateRef/name}
      - {kind: ClusterClass, path: spec/workers/machinePools/infrastructure/templateRef/name}
  - group: controlplane.cluster.x-k8s.io
    fieldSpecs:
      - {kind: ClusterClass, path: spec/controlPlane/ref/name}
      - {kind: ClusterClass, path: spec/controlPlane/templateRef/name}
      - {kind: ClusterClass, path: spec/infrastructure/ref/name}
      - {kind: ClusterClass, path: spec/infrastructure/templateRef/name}
  - group: bootstrap.cluster.x-k8s.io
    fieldSpecs:
      - {kind: ClusterClass, path: spec/workers/machineDeployments/template/bootstrap/ref/name}
      - {kind: ClusterClass, path: spec/workers/machinePools/template/bootstrap/ref/name}
      - {kind: ClusterClass, path: spec/workers/machineDeployments/bootstrap/templateRef/name}
      - {kind: ClusterClass, path: spec/workers/machinePools/bootstrap/templateRef/name}
  # The templates that remediate unhealthy machines.
  - group: infrastructure.cluster.x-k8s.io
    fieldSpecs:
      - {kind: MachineHealthCheck, path: spec/remediationTemplate/name}
      - {kind: ClusterClass, path: spec/controlPlane/machineHealthCheck/remediationTemplate/name}
      - {kind: ClusterClass, path: spec/workers/machineDeployments/machineHealthCheck/remediationTemplate/name}
      - {kind: Cluster, path: spec/topology/controlPlane/machineHealthCheck/remediationTemplate/name}
      - {kind: Cluster, path: spec/topology/workers/machineDeployments/machineHealthCheck/remediationTemplate/name}
      - {kind: MachineHealthCheck, path: spec/remediation/templateRef/name}
      - {kind: ClusterClass, path: spec/controlPlane/healthCheck/remediation/templateRef/name}
      - {kind: ClusterClass, path: spec/workers/machineDeployments/healthCheck/remediation/templateRef/name}
      - {kind: Cluster, path: spec/topology/controlPlane/healthCheck/remediation/templateRef/name}
      - {kind: Cluster, path: spec/topology/workers/machineDeployments/healthCheck/remediation/templateRef/name}
  # The files of a ClusterClass's control plane.
  - version: v1
    kind: Secret
    fieldSpecs:
      - {group: controlplane.cluster.x-k8s.io, path: spec/template/spec/kubeadmConfigSpec/files/contentFrom/secret/name}
