---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: vclusteraddons.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: VClusterAddOn
    listKind: VClusterAddOnList
    plural: vclusteraddons
    singular: vclusteraddon
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.chart.name
      name: Chart
      type: string
    - jsonPath: .spec.chart.version
      name: Version
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A VClusterAddOn is an entry that an administrator adds to the catalogue of add-ons for vClusters. It
          replaces a built-in entry of the same name.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: VClusterAddOnSpec describes how and when an add-on is installed,
              and how to check that it is ready.
            properties:
              after:
                description: After lists add-ons that must be ready before this one
                  is installed, if they are enabled.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              chart:
                description: An AddOnChart is a Helm chart at one version.
                properties:
                  name:
                    description: Name of the chart.
                    minLength: 1
                    type: string
                  pullSecretRef:
                    description: PullSecretRef refers to a Secret on the hub with
                      the keys username and password.
                    properties:
                      name:
                        description: Name of the Secret.
                        type: string
                      namespace:
                        description: Namespace of the Secret.
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  repository:
                    description: Repository of the chart.
                    pattern: ^(https|oci)://.+
                    type: string
                  values:
                    description: Values of the chart. In keys and strings, ${cluster.name}
                      and ${cluster.domain} are replaced.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  version:
                    description: Version of the chart. It must be an exact version,
                      not a range.
                    pattern: ^v?[0-9]+\.[0-9]+\.[0-9]+([-+][-+.0-9A-Za-z]+)?$
                    type: string
                required:
                - name
                - repository
                - version
                type: object
              conditions:
                description: Conditions that must be true on every object of a kind.
                items:
                  description: |-
                    A ConditionCheck passes while the cluster serves a kind, and a condition is true on all objects of that
                    kind in all namespaces.
                  properties:
                    apiVersion:
                      description: APIVersion of the kind, such as pkg.crossplane.io/v1.
                      pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                      type: string
                    resource:
                      description: Resource is the plural name of the kind, such as
                        providers.
                      pattern: ^[a-z0-9]+$
                      type: string
                    type:
                      description: Type of the condition, such as Healthy. If it is
                        empty, the check only requires that the kind is served.
                      minLength: 1
                      type: string
                  required:
                  - apiVersion
                  - resource
                  type: object
                type: array
              deployments:
                description: Deployments that must be available at their current version.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              namespace:
                description: Namespace of the release, inside the vCluster.
                minLength: 1
                type: string
              onWith:
                description: OnWith enables this add-on when all of the listed add-ons
                  are enabled. A vCluster can override that.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              requires:
                description: Requires lists add-ons that are enabled together with
                  this one. They must be ready before this one is installed.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              services:
                description: Services that must respond to an HTTP request.
                items:
                  description: |-
                    A ServiceCheck passes while a GET request to a Service returns a 2xx status. The request is sent through
                    the cluster's API server.
                  properties:
                    name:
                      description: Name of the Service.
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    path:
                      description: Path of the request.
                      pattern: ^/([-_a-zA-Z0-9]+(\.[-_a-zA-Z0-9]+)*/?)*$
                      type: string
                    port:
                      description: Port of the Service.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    scheme:
                      description: Scheme of the request. The default is http.
                      enum:
                      - http
                      - https
                      type: string
                  required:
                  - name
                  - path
                  - port
                  type: object
                type: array
              unless:
                description: Unless lists add-ons that cancel onWith if any of them
                  is enabled.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              valuesWith:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  ValuesWith maps the names of other add-ons to additional chart values, which apply only while that
                  add-on is enabled.
                type: object
              versionOf:
                description: |-
                  VersionOf is the name of another add-on. If a vCluster sets a version for that add-on, this add-on
                  uses the same version.
                type: string
              waitFor:
                description: |-
                  WaitFor is Installed if the charts of the add-ons in requires and after need only be installed, as when this one
                  needs only their CRDs. They then start side by side. The default is Ready.
                enum:
                - Ready
                - Installed
                type: string
            required:
            - chart
            - namespace
            type: object
            x-kubernetes-validations:
            - message: list deployments, services or conditions, by which to tell
                that it serves
              rule: size(self.?deployments.orValue([])) + size(self.?services.orValue([]))
                + size(self.?conditions.orValue([])) > 0
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must be at most 40 lower-case letters, digits and hyphens,
            and start with a letter
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')
    served: true
    storage: true
    subresources: {}
