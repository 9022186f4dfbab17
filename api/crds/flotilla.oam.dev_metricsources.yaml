---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: metricsources.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: MetricSource
    listKind: MetricSourceList
    plural: metricsources
    singular: metricsource
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.address
      name: Address
      type: string
    - jsonPath: .spec.namespaces
      name: Namespaces
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A MetricSource is a server with Prometheus's query API, which
          the checks of Applications may name as their source.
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
            description: MetricSourceSpec says where a server is, and who may query
              it.
            properties:
              address:
                description: Address is the server's URL as the hub reaches it, without
                  /api/v1, such as https://prometheus.example.com.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must be an http or https URL with no credentials, query
                    or fragment, such as https://prometheus.example.com
                  rule: self.matches('^https?://[^/?#@ ]+(/[^?# ]*)?$') && isURL(self)
              namespaces:
                description: |-
                  Namespaces whose Applications may use the source, or "*" for all. By default none may.
                  An Application that may use it can read every series that the credentials can.
                items:
                  maxLength: 63
                  pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              secretRef:
                description: |-
                  SecretRef refers to a Secret with a bearer token in the key token, or with the keys username and password.
                  Its key ca.crt, if it has one, holds the certificates to trust instead of the public ones.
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
                required:
                - name
                - namespace
                type: object
            required:
            - address
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
