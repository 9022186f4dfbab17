---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: previewpolicies.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: PreviewPolicy
    listKind: PreviewPolicyList
    plural: previewpolicies
    singular: previewpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespaces
      name: Namespaces
      type: string
    - jsonPath: .spec.domain
      name: Domain
      type: string
    - jsonPath: .spec.maxPerNamespace
      name: Max
      type: integer
    - jsonPath: .spec.maxTTL
      name: Max TTL
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A PreviewPolicy lets namespaces have preview environments. A
          vCluster keeps the settings that it was created with.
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
            description: PreviewPolicySpec says who may have preview environments,
              and what those get.
            properties:
              addons:
                additionalProperties:
                  description: An AddOnChoice turns an add-on of the catalogue on
                    or off, and configures it.
                  properties:
                    enabled:
                      description: Enabled is true unless it is set.
                      type: boolean
                    values:
                      description: Values of its chart, over the catalogue's.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    version:
                      description: Version of its chart. The default is the catalogue's.
                      type: string
                  type: object
                description: AddOns of each preview's vCluster, as in a vcluster component.
                type: object
              defaultTTL:
                default: 24h
                description: DefaultTTL is the life of a preview that asks for none.
                  MaxTTL limits it too.
                type: string
              domain:
                description: |-
                  Domain is the parent of the previews' domains. Each is published under CLUSTER.DOMAIN, which needs Knative.
                  Without it, previews have no URLs.
                maxLength: 140
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              maxPerNamespace:
                default: 5
                description: MaxPerNamespace is how many previews each of these namespaces
                  may have at a time.
                format: int32
                minimum: 1
                type: integer
              maxTTL:
                default: 168h
                description: MaxTTL is the longest life of a preview, counted from
                  its creation.
                type: string
              namespaces:
                description: |-
                  Namespaces that may have previews, or "*" for all. A policy that names a namespace takes precedence over
                  one with "*". Among equals, the first by name applies.
                items:
                  maxLength: 63
                  pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                  type: string
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              publishVia:
                default: Ingress
                description: PublishVia is what routes the requests on the hub.
                enum:
                - Ingress
                - Gateway
                - LoadBalancer
                type: string
              quota:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Quota is the ResourceQuota of each preview on the hub.
                  It counts the control plane and the add-ons too.
                type: object
              secrets:
                description: Secrets of the hub to keep copied in each preview. Whoever
                  may create a preview can read them.
                items:
                  description: A PreviewSecret is a Secret of the hub that is copied
                    into previews.
                  properties:
                    name:
                      description: Name of the Secret.
                      maxLength: 253
                      minLength: 1
                      type: string
                    namespace:
                      description: Namespace of the Secret.
                      maxLength: 63
                      minLength: 1
                      type: string
                    namespaces:
                      description: Namespaces of the vCluster that get a copy. The
                        default is each namespace that the preview first deploys to.
                      items:
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - name
                  - namespace
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                - name
                x-kubernetes-list-type: map
              sleep:
                description: Sleep is the schedule on which previews sleep.
                properties:
                  schedule:
                    description: Schedule is when it goes to sleep, in cron format,
                      such as "0 20 * * 1-5".
                    maxLength: 256
                    minLength: 1
                    type: string
                  timeZone:
                    description: TimeZone is the IANA name of the zone of both times,
                      such as Europe/Berlin. The default is UTC.
                    maxLength: 64
                    type: string
                  wake:
                    description: Wake is when it wakes, in cron format, such as "0
                      7 * * 1-5".
                    maxLength: 256
                    minLength: 1
                    type: string
                required:
                - schedule
                - wake
                type: object
            required:
            - namespaces
            type: object
            x-kubernetes-validations:
            - message: maxTTL must be a duration of at least a minute, such as 168h
              rule: duration(self.maxTTL) >= duration('1m')
            - message: defaultTTL must be a duration of at least a minute, such as
                24h
              rule: duration(self.defaultTTL) >= duration('1m')
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
