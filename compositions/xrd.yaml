apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: vclusterenvironments.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    kind: VClusterEnvironment
    plural: vclusterenvironments
    categories: [flotilla]
  # Only a cluster-scoped composite can compose provider-helm's Releases.
  scope: Cluster
  defaultCompositionRef:
    name: vclusterenvironments.flotilla.oam.dev
  # An environment keeps the chart versions that it was created with, so that
  # upgrading the addon upgrades no vCluster.
  defaultCompositionUpdatePolicy: Manual
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      additionalPrinterColumns:
        - {name: Set, type: string, jsonPath: .spec.clusterSet}
        - {name: Stage, type: string, jsonPath: .status.stage}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: A vCluster on the hub with its add-ons, joined to KubeVela under this object's name.
          type: object
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')
              message: the name must be at most 40 lower-case letters, digits and hyphens, and start with a letter
            - rule: self.metadata.name != 'local'
              message: the name local is reserved for the hub; choose another
          properties:
            spec:
              type: object
              properties:
                clusterSet:
                  description: ClusterSet that the cluster joins.
                  type: string
                labels:
                  description: Labels of the cluster.
                  type: object
                  additionalProperties: {type: string}
                join:
                  description: Limits of the join.
                  type: object
                  default: {}
                  properties:
                    dnsTimeout:
                      description: How long the endpoint may take to resolve and accept connections.
                      type: string
                      default: 5m
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    attempts:
                      description: How often the API server may fail before the join does.
                      type: integer
                      default: 3
                      minimum: 1
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that stage, message and failed describe.
                  type: integer
                  format: int64
                stage:
                  description: Namespace, VCluster, Credentials, DNS, TLS, API, Joined, AddOns, Ready or Deleting.
                  type: string
                message:
                  description: What is awaited, or what went wrong.
                  type: string
                failed:
                  description: True when the environment cannot become ready without help.
                  type: boolean
