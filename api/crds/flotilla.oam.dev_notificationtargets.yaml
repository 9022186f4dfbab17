---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: notificationtargets.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: NotificationTarget
    listKind: NotificationTargetList
    plural: notificationtargets
    singular: notificationtarget
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.pending
      name: Pending
      type: integer
    - jsonPath: .status.delivered
      name: Delivered
      type: integer
    - jsonPath: .status.refused
      name: Refused
      type: integer
    - jsonPath: .status.dropped
      name: Dropped
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A NotificationTarget is a Slack channel, a Microsoft Teams channel or a webhook that is told about rollouts,
          drift and the problems of clusters.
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
            description: NotificationTargetSpec says where messages go, and which
              ones. An event must pass every selector that applies to it.
            properties:
              applicationSelector:
                description: ApplicationSelector limits the Applications to those
                  with matching labels.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              clusterSelector:
                description: |-
                  ClusterSelector limits the events ClusterUnreachable and CredentialsExpiring to clusters with matching
                  labels. It has no effect on the events of Applications.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              events:
                description: Events lists the events to send. The default is all of
                  them.
                items:
                  description: A NotificationEvent is something that a target can
                    be told about.
                  enum:
                  - Started
                  - AwaitingApproval
                  - Succeeded
                  - Failed
                  - RolledBack
                  - DriftRepaired
                  - Expiring
                  - Expired
                  - ClusterUnreachable
                  - CredentialsExpiring
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: set
              namespaces:
                description: |-
                  Namespaces limits the Applications to those in these namespaces. The default is all namespaces. If this or
                  applicationSelector is set, only the clusters that the selected Applications deploy to are reported.
                items:
                  maxLength: 63
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: list the names of namespaces, without wildcards; to select
                    all, remove the field
                  rule: self.all(n, n.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'))
              secretRef:
                description: |-
                  SecretRef refers to a Secret with the URL in the key address. A Webhook also needs a signing key in the
                  key key. The key ca.crt, if there is one, holds the certificates to trust instead of the public ones.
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
              type:
                description: Type is the service that receives the messages. A Webhook
                  gets signed CloudEvents.
                enum:
                - Slack
                - Teams
                - Webhook
                type: string
            required:
            - secretRef
            - type
            type: object
          status:
            description: NotificationTargetStatus says whether messages arrive. It
              never contains the address or the key.
            properties:
              conditions:
                description: Conditions has Ready, which is false if the target cannot
                  be used or the last attempt failed.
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
              delivered:
                description: Delivered counts the messages that the target has accepted,
                  without tests.
                format: int64
                type: integer
              dropped:
                description: Dropped counts the messages that were discarded, oldest
                  first, because too many were pending.
                format: int64
                type: integer
              lastDeliveredAt:
                description: LastDeliveredAt is when the target last accepted a message.
                format: date-time
                type: string
              lastTest:
                description: LastTest is the result of the latest flotilla notify
                  test.
                properties:
                  delivered:
                    description: Delivered is true if the target accepted the message.
                    type: boolean
                  message:
                    description: Message explains why the message was not delivered.
                    type: string
                  request:
                    description: Request is the value of the annotation flotilla.oam.dev/test-request
                      that asked for the test.
                    type: string
                  time:
                    description: Time is when the test was made.
                    format: date-time
                    type: string
                required:
                - delivered
                - request
                - time
                type: object
              nextAttemptAt:
                description: NextAttemptAt is when the wait after a failed attempt
                  ends.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pending:
                description: Pending is the number of messages that wait to be delivered.
                  It is at most 500.
                format: int32
                type: integer
              refused:
                description: Refused counts the messages that the target has rejected
                  as invalid. They are not sent again.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
