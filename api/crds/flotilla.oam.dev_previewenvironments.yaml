---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: previewenvironments.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: PreviewEnvironment
    listKind: PreviewEnvironmentList
    plural: previewenvironments
    shortNames:
    - preview
    - previews
    singular: previewenvironment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.like
      name: Like
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.expiresAt
      name: Expires
      type: string
    - jsonPath: .status.cluster
      name: Cluster
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A PreviewEnvironment is a short-lived vCluster that runs one
          Application, such as that of a pull request.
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
            description: PreviewEnvironmentSpec describes what a preview runs, and
              for how long.
            properties:
              application:
                description: Application is the spec of the Application to preview,
                  as it is written for the real clusters.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              images:
                additionalProperties:
                  type: string
                description: Images maps components to the images that they run, in
                  place of their own.
                maxProperties: 100
                type: object
              like:
                description: |-
                  Like is the ClusterSet whose components and overrides the preview gets. Without it, the preview gets
                  every component as it is written.
                maxLength: 63
                type: string
              sleep:
                description: Sleep is the latest request to put the vCluster to sleep,
                  or to wake it.
                properties:
                  asleep:
                    description: Asleep is true to sleep, and false to wake.
                    type: boolean
                  time:
                    description: Time is when the request was made.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - asleep
                - time
                type: object
              ttl:
                description: TTL is how long after its creation the preview is deleted.
                  The PreviewPolicy has the default and the limit.
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration, such as 48h
                  rule: duration(self) > duration('0s')
            required:
            - application
            type: object
          status:
            description: |-
              PreviewEnvironmentStatus has all that a developer needs to know, since a developer may read neither the preview's
              Application nor its VClusterEnvironment.
            properties:
              applicationGeneration:
                description: |-
                  ApplicationGeneration is the generation of the preview's Application that the controller last wrote. The
                  Application is created when the vCluster is ready.
                format: int64
                type: integer
              cluster:
                description: Cluster is the name of the preview's vCluster, once that
                  has been created.
                type: string
              conditions:
                description: Conditions are Ready, which is true in that phase, and
                  Accepted, which is false while the spec is refused.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              contentDigest:
                description: ContentDigest is a digest of the application, like and
                  images that the preview's Application was made from.
                type: string
              expiresAt:
                description: ExpiresAt is when the preview is deleted. An extension
                  has taken effect once it shows here.
                format: date-time
                type: string
              lastError:
                description: LastError is why the controller could not act, while
                  it keeps trying. The other fields may then be out of date.
                type: string
              latestExpiry:
                description: LatestExpiry is the time up to which the preview can
                  be extended.
                format: date-time
                type: string
              leftOut:
                description: LeftOut describes the steps and components of the Application
                  that the preview does not have.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              message:
                description: Message says what the preview is waiting for, or what
                  went wrong.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              phase:
                description: A PreviewPhase sums up the state of a preview.
                enum:
                - Refused
                - Starting
                - Deploying
                - Ready
                - Failed
                - Asleep
                - Deleting
                type: string
              urls:
                additionalProperties:
                  type: string
                description: URLs maps components to their addresses.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must be at most 30 lower-case letters, digits and hyphens,
            and start with a letter
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,28}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
