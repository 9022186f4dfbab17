---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: clusterregistrations.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    - crossplane
    - managed
    kind: ClusterRegistration
    listKind: ClusterRegistrationList
    plural: clusterregistrations
    singular: clusterregistration
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.atProvider.stage
      name: Stage
      type: string
    - jsonPath: .status.atProvider.message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A ClusterRegistration joins a cluster to KubeVela. The cluster has the registration's name, and stays
          joined for as long as the registration exists.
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
            description: ClusterRegistrationSpec is the desired state of a ClusterRegistration.
            properties:
              forProvider:
                description: ClusterRegistrationParameters describe how to join a
                  cluster.
                properties:
                  attempts:
                    default: 3
                    description: Attempts is the number of failed attempts to reach
                      the API server after which the join fails.
                    format: int32
                    minimum: 1
                    type: integer
                  checks:
                    description: Checks must all pass before the registration is ready.
                    items:
                      description: A ReadinessCheck passes while everything that it
                        lists is ready in a joined cluster.
                      properties:
                        conditions:
                          description: Conditions that must be true on every object
                            of a kind.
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
                                description: Resource is the plural name of the kind,
                                  such as providers.
                                pattern: ^[a-z0-9]+$
                                type: string
                              type:
                                description: Type of the condition, such as Healthy.
                                  If it is empty, the check only requires that the
                                  kind is served.
                                minLength: 1
                                type: string
                            required:
                            - apiVersion
                            - resource
                            type: object
                          type: array
                        deployments:
                          description: Deployments that must be available at their
                            current version.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        name:
                          description: Name of the check, as shown in the status.
                          type: string
                        namespace:
                          description: Namespace of the Deployments and Services.
                          type: string
                        revision:
                          description: |-
                            Revision counts the upgrades of the software that is checked. Changing it, like any change to the
                            spec, runs the checks again immediately.
                          format: int64
                          type: integer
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
                                description: Scheme of the request. The default is
                                  http.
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
                      required:
                      - name
                      - namespace
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  clusterSet:
                    description: ClusterSet is the set that the cluster joins.
                    type: string
                  dnsTimeout:
                    default: 5m
                    description: DNSTimeout is how long the endpoint may take to resolve
                      and accept connections.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration, such as 5m
                      rule: duration(self) > duration('0s')
                  kubeconfigSecretRef:
                    description: |-
                      KubeconfigSecretRef refers to the kubeconfig with the cluster's endpoint and credentials. The Secret
                      may be created after the registration.
                    properties:
                      key:
                        default: kubeconfig
                        description: Key of the Secret that contains the kubeconfig.
                        type: string
                      name:
                        description: Name of the Secret.
                        minLength: 1
                        type: string
                      namespace:
                        description: Namespace of the Secret.
                        minLength: 1
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set on the cluster.
                    type: object
                  proxied:
                    description: |-
                      Proxied is true if a load balancer or an ingress is in front of the API server. Until its route is
                      ready, such a proxy may drop connections or present a different certificate, so failed TLS
                      handshakes are retried until dnsTimeout.
                    type: boolean
                  secrets:
                    description: Secrets to copy into the cluster and keep up to date.
                      The registration is not ready until they have been copied.
                    items:
                      description: A CopiedSecret is a Secret on the hub that Flotilla
                        copies into a cluster and keeps up to date there.
                      properties:
                        name:
                          description: Name of the Secret, and of its copies.
                          minLength: 1
                          type: string
                        namespace:
                          description: Namespace of the Secret on the hub.
                          minLength: 1
                          type: string
                        namespaces:
                          description: |-
                            Namespaces of the cluster that get a copy. The default is the Secret's own namespace. A missing
                            namespace is created, and is never deleted.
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
                required:
                - kubeconfigSecretRef
                type: object
            required:
            - forProvider
            type: object
          status:
            description: ClusterRegistrationStatus is the observed state of a ClusterRegistration.
            properties:
              atProvider:
                description: ClusterRegistrationObservation is the progress of a join.
                properties:
                  credentialsExpireAt:
                    description: CredentialsExpireAt is when the credentials in use
                      expire. It is not set if they have no known expiry.
                    format: date-time
                    type: string
                  endpoint:
                    description: Endpoint of the cluster's API server.
                    type: string
                  failed:
                    description: |-
                      Failed is true once the join has given up. It starts again when the
                      spec, the kubeconfig or the annotation flotilla.oam.dev/retry changes.
                    type: boolean
                  failedAttempts:
                    description: FailedAttempts is the number of failed attempts to
                      reach the API server in the current try.
                    format: int32
                    type: integer
                  message:
                    description: Message explains what the join is waiting for, or
                      what went wrong.
                    type: string
                  nextAttemptAt:
                    description: NextAttemptAt is when the backoff after a failed
                      attempt ends.
                    format: date-time
                    type: string
                  passedChecks:
                    description: PassedChecks lists the checks that currently pass.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  stage:
                    description: Stage is the current stage of the join.
                    enum:
                    - Credentials
                    - DNS
                    - TLS
                    - API
                    - Joined
                    type: string
                  startedAt:
                    description: StartedAt is when the current try started. The dnsTimeout
                      is counted from this time.
                    format: date-time
                    type: string
                  try:
                    description: |-
                      Try is a digest of the spec, kubeconfig and retry annotation that the join is using. The join starts
                      again when it changes.
                    type: string
                type: object
              clusterUID:
                description: |-
                  ClusterUID is the UID of the joined cluster's kube-system namespace, or "unknown" if the credentials
                  are not allowed to read it. New credentials must be for the same cluster.
                type: string
              conditions:
                description: Conditions of the resource.
                items:
                  description: A Condition that may apply to a resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        LastTransitionTime is the last time this condition transitioned from one
                        status to another.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        A Message containing details about this condition's last transition from
                        one status to another, if any.
                      type: string
                    observedGeneration:
                      description: |-
                        ObservedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: A Reason for this condition's last transition from
                        one status to another.
                      type: string
                    status:
                      description: Status of this condition; is it currently True,
                        False, or Unknown?
                      type: string
                    type:
                      description: |-
                        Type of this condition. At most one of each condition type may apply to
                        a resource at any point in time.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name local is reserved for the hub; choose another
          rule: self.metadata.name != 'local'
        - message: a cluster's name has at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
