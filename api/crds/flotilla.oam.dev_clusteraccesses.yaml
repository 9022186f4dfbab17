---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: clusteraccesses.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: ClusterAccess
    listKind: ClusterAccessList
    plural: clusteraccesses
    singular: clusteraccess
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.user
      name: User
      type: string
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.role
      name: Role
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.expiresAt
      name: Expires
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A ClusterAccess gives a user access to one namespace of one cluster, through the hub, for a limited
          time. Delete it to revoke the access.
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
            description: ClusterAccessSpec describes who gets which access, to which
              namespace, and for how long.
            properties:
              cluster:
                description: Cluster is the name of a joined cluster.
                maxLength: 63
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              namespace:
                description: Namespace is the namespace of that cluster to grant access
                  to.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              role:
                description: 'Role is the level of access: view or edit.'
                enum:
                - view
                - edit
                type: string
              ttl:
                description: TTL is how long the access lasts, counted from its creation.
                  The maximum is 24h.
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration of at most 24h
                  rule: duration(self) > duration('0s') && duration(self) <= duration('24h')
              user:
                description: User is the user who requests the access. The API server
                  rejects any name except the caller's own.
                maxLength: 512
                minLength: 1
                type: string
            required:
            - cluster
            - namespace
            - role
            - ttl
            - user
            type: object
            x-kubernetes-validations:
            - message: an access cannot change; ask for another
              rule: self == oldSelf
          status:
            description: ClusterAccessStatus is the observed state of a ClusterAccess.
              It contains no credentials.
            properties:
              expiresAt:
                description: ExpiresAt is when the access expires. This object is
                  then deleted.
                format: date-time
                type: string
              message:
                description: Message explains what the access is waiting for, or why
                  it was refused.
                type: string
              phase:
                description: AccessPhase shows whether a ClusterAccess can be used.
                enum:
                - Pending
                - Granted
                - Refused
                type: string
              serviceAccount:
                description: |-
                  ServiceAccount is a service account that can use this access and has no other rights. The user may
                  request its tokens from the hub.
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - name
                - namespace
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
