---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: clustersetrollouts.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: ClusterSetRollout
    listKind: ClusterSetRolloutList
    plural: clustersetrollouts
    singular: clustersetrollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.revision
      name: Revision
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.summary.total
      name: Clusters
      type: integer
    - jsonPath: .status.summary.complete
      name: Complete
      type: integer
    - jsonPath: .status.summary.failed
      name: Failed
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
        description: A ClusterSetRollout tracks one clusterset-deploy step of an Application
          as it rolls out to clusters.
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
            description: |-
              ClusterSetRolloutSpec refers to one clusterset-deploy step. The Application decides what is deployed and
              with whose identity. Neither can be set here.
            properties:
              application:
                description: Application is the name of an Application in this namespace.
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: application cannot change
                  rule: self == oldSelf
              revision:
                description: Revision is the name of the ApplicationRevision to roll
                  out.
                minLength: 1
                type: string
              step:
                description: Step is the name of the clusterset-deploy step in that
                  revision.
                minLength: 1
                type: string
            required:
            - application
            - revision
            - step
            type: object
          status:
            description: ClusterSetRolloutStatus is the observed state of a rollout.
              It continues to report health after the rollout has ended.
            properties:
              applicationGeneration:
                description: |-
                  ApplicationGeneration is the generation of the Application that this status describes. The rollout
                  is Pending until KubeVela has created a revision from that generation.
                format: int64
                type: integer
              canaryClusters:
                description: CanaryClusters lists the canary clusters in rollout order.
                items:
                  description: ClusterStatus is the state of a rollout on one cluster.
                  properties:
                    checks:
                      description: Checks are the cluster's checks in its current
                        turn, or those that failed it.
                      items:
                        description: CheckStatus is the state of one check of a clusterset-checks
                          policy on one cluster.
                        properties:
                          failures:
                            description: Failures counts those that were not.
                            format: int32
                            type: integer
                          limit:
                            description: Limit is what the value must be, such as
                              "status 200".
                            type: string
                          message:
                            description: Message explains why the check has no result,
                              or adds detail to a failure.
                            type: string
                          name:
                            description: Name of the check.
                            type: string
                          passes:
                            description: Passes counts the measurements that were
                              within the limit, at the current traffic step.
                            format: int32
                            type: integer
                          series:
                            description: |-
                              Series has the latest measurements at the current traffic step. It is left out of the history, and of
                              some clusters if many are being checked.
                            properties:
                              max:
                                description: Max has the highest numbers that pass.
                                properties:
                                  latencyP95Milliseconds:
                                    description: |-
                                      LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                      of that range which is nearer to the limit.
                                    type: string
                                  successPercent:
                                    description: SuccessPercent is the share of requests
                                      that succeeded, in a knative check.
                                    type: string
                                  value:
                                    description: Value is the result of a prometheus
                                      check's query.
                                    type: string
                                type: object
                              min:
                                description: Min has the lowest numbers that pass.
                                properties:
                                  latencyP95Milliseconds:
                                    description: |-
                                      LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                      of that range which is nearer to the limit.
                                    type: string
                                  successPercent:
                                    description: SuccessPercent is the share of requests
                                      that succeeded, in a knative check.
                                    type: string
                                  value:
                                    description: Value is the result of a prometheus
                                      check's query.
                                    type: string
                                type: object
                              samples:
                                description: Samples are the last twenty measurements
                                  that had a result, oldest first.
                                items:
                                  description: CheckSample is one measurement that
                                    had a result.
                                  properties:
                                    at:
                                      description: At is when the measurement ended.
                                      format: date-time
                                      type: string
                                    failed:
                                      description: Failed is true if the measurement
                                        was outside a limit.
                                      type: boolean
                                    latencyP95Milliseconds:
                                      description: |-
                                        LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                        of that range which is nearer to the limit.
                                      type: string
                                    successPercent:
                                      description: SuccessPercent is the share of
                                        requests that succeeded, in a knative check.
                                      type: string
                                    value:
                                      description: Value is the result of a prometheus
                                        check's query.
                                      type: string
                                  required:
                                  - at
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - samples
                            type: object
                          state:
                            description: State of the check.
                            enum:
                            - Waiting
                            - Running
                            - Passed
                            - Failed
                            type: string
                          value:
                            description: Value is the last value that was measured,
                              such as "status 500".
                            type: string
                        required:
                        - limit
                        - name
                        - state
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    components:
                      additionalProperties:
                        description: ComponentState is the state of one component
                          on one cluster.
                        enum:
                        - notApplied
                        - nonCompliant
                        - compliant
                        - timeout
                        - asleep
                        type: string
                      description: Components maps each component that is deployed
                        to the cluster to its state.
                      type: object
                    departedNamespaces:
                      description: |-
                        DepartedNamespaces are the namespaces that the step no longer deploys to on this cluster, while it
                        still deploys to another. Their workloads stay until they are pruned.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    detached:
                      description: |-
                        Detached is true if a departed cluster is no longer registered. Pruning it only removes Flotilla's
                        records of its objects.
                      type: boolean
                    message:
                      description: Message explains what the cluster is waiting for,
                        or what went wrong.
                      type: string
                    name:
                      description: Name of the cluster.
                      type: string
                    reason:
                      description: Reason is a one-word explanation of the state.
                      type: string
                    retained:
                      description: Retained lists the objects that were removed from
                        the Application, but that Flotilla does not delete.
                      items:
                        description: RetainedObject is an object that was removed
                          from the Application but stays on the cluster.
                        properties:
                          apiVersion:
                            type: string
                          command:
                            description: Command is a command that deletes the object.
                              Run it against the hub.
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            description: Namespace is the object's namespace. It is
                              cleared once the cluster reports that the kind is cluster-scoped.
                            type: string
                          onHub:
                            description: OnHub is true if the object is on the hub,
                              where several clusters may share it.
                            type: boolean
                        required:
                        - apiVersion
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    revision:
                      description: |-
                        Revision is the ApplicationRevision that the cluster runs. It changes only once the cluster has
                        accepted every object of the new revision.
                      type: string
                    state:
                      description: State of the cluster.
                      enum:
                      - inProgress
                      - complete
                      - failed
                      type: string
                    traffic:
                      description: Traffic is set while the cluster's Knative Services
                        have both an old and a new revision.
                      properties:
                        nextStepAt:
                          description: NextStepAt is the earliest time at which the
                            share rises, if the checks pass.
                          format: date-time
                          type: string
                        percent:
                          description: Percent is the share of requests that the new
                            revision gets.
                          format: int32
                          type: integer
                      required:
                      - percent
                      type: object
                    urls:
                      additionalProperties:
                        type: string
                      description: |-
                        URLs maps components to the addresses that this cluster reports for them. An address in a vCluster
                        is reachable only if the vCluster is published.
                      type: object
                    wave:
                      description: Wave is the name of the wave that the cluster belongs
                        to.
                      type: string
                  required:
                  - name
                  - reason
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              clusters:
                description: Clusters lists all other clusters that are selected or
                  have departed, sorted by name.
                items:
                  description: ClusterStatus is the state of a rollout on one cluster.
                  properties:
                    checks:
                      description: Checks are the cluster's checks in its current
                        turn, or those that failed it.
                      items:
                        description: CheckStatus is the state of one check of a clusterset-checks
                          policy on one cluster.
                        properties:
                          failures:
                            description: Failures counts those that were not.
                            format: int32
                            type: integer
                          limit:
                            description: Limit is what the value must be, such as
                              "status 200".
                            type: string
                          message:
                            description: Message explains why the check has no result,
                              or adds detail to a failure.
                            type: string
                          name:
                            description: Name of the check.
                            type: string
                          passes:
                            description: Passes counts the measurements that were
                              within the limit, at the current traffic step.
                            format: int32
                            type: integer
                          series:
                            description: |-
                              Series has the latest measurements at the current traffic step. It is left out of the history, and of
                              some clusters if many are being checked.
                            properties:
                              max:
                                description: Max has the highest numbers that pass.
                                properties:
                                  latencyP95Milliseconds:
                                    description: |-
                                      LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                      of that range which is nearer to the limit.
                                    type: string
                                  successPercent:
                                    description: SuccessPercent is the share of requests
                                      that succeeded, in a knative check.
                                    type: string
                                  value:
                                    description: Value is the result of a prometheus
                                      check's query.
                                    type: string
                                type: object
                              min:
                                description: Min has the lowest numbers that pass.
                                properties:
                                  latencyP95Milliseconds:
                                    description: |-
                                      LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                      of that range which is nearer to the limit.
                                    type: string
                                  successPercent:
                                    description: SuccessPercent is the share of requests
                                      that succeeded, in a knative check.
                                    type: string
                                  value:
                                    description: Value is the result of a prometheus
                                      check's query.
                                    type: string
                                type: object
                              samples:
                                description: Samples are the last twenty measurements
                                  that had a result, oldest first.
                                items:
                                  description: CheckSample is one measurement that
                                    had a result.
                                  properties:
                                    at:
                                      description: At is when the measurement ended.
                                      format: date-time
                                      type: string
                                    failed:
                                      description: Failed is true if the measurement
                                        was outside a limit.
                                      type: boolean
                                    latencyP95Milliseconds:
                                      description: |-
                                        LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                        of that range which is nearer to the limit.
                                      type: string
                                    successPercent:
                                      description: SuccessPercent is the share of
                                        requests that succeeded, in a knative check.
                                      type: string
                                    value:
                                      description: Value is the result of a prometheus
                                        check's query.
                                      type: string
                                  required:
                                  - at
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - samples
                            type: object
                          state:
                            description: State of the check.
                            enum:
                            - Waiting
                            - Running
                            - Passed
                            - Failed
                            type: string
                          value:
                            description: Value is the last value that was measured,
                              such as "status 500".
                            type: string
                        required:
                        - limit
                        - name
                        - state
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    components:
                      additionalProperties:
                        description: ComponentState is the state of one component
                          on one cluster.
                        enum:
                        - notApplied
                        - nonCompliant
                        - compliant
                        - timeout
                        - asleep
                        type: string
                      description: Components maps each component that is deployed
                        to the cluster to its state.
                      type: object
                    departedNamespaces:
                      description: |-
                        DepartedNamespaces are the namespaces that the step no longer deploys to on this cluster, while it
                        still deploys to another. Their workloads stay until they are pruned.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    detached:
                      description: |-
                        Detached is true if a departed cluster is no longer registered. Pruning it only removes Flotilla's
                        records of its objects.
                      type: boolean
                    message:
                      description: Message explains what the cluster is waiting for,
                        or what went wrong.
                      type: string
                    name:
                      description: Name of the cluster.
                      type: string
                    reason:
                      description: Reason is a one-word explanation of the state.
                      type: string
                    retained:
                      description: Retained lists the objects that were removed from
                        the Application, but that Flotilla does not delete.
                      items:
                        description: RetainedObject is an object that was removed
                          from the Application but stays on the cluster.
                        properties:
                          apiVersion:
                            type: string
                          command:
                            description: Command is a command that deletes the object.
                              Run it against the hub.
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            description: Namespace is the object's namespace. It is
                              cleared once the cluster reports that the kind is cluster-scoped.
                            type: string
                          onHub:
                            description: OnHub is true if the object is on the hub,
                              where several clusters may share it.
                            type: boolean
                        required:
                        - apiVersion
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    revision:
                      description: |-
                        Revision is the ApplicationRevision that the cluster runs. It changes only once the cluster has
                        accepted every object of the new revision.
                      type: string
                    state:
                      description: State of the cluster.
                      enum:
                      - inProgress
                      - complete
                      - failed
                      type: string
                    traffic:
                      description: Traffic is set while the cluster's Knative Services
                        have both an old and a new revision.
                      properties:
                        nextStepAt:
                          description: NextStepAt is the earliest time at which the
                            share rises, if the checks pass.
                          format: date-time
                          type: string
                        percent:
                          description: Percent is the share of requests that the new
                            revision gets.
                          format: int32
                          type: integer
                      required:
                      - percent
                      type: object
                    urls:
                      additionalProperties:
                        type: string
                      description: |-
                        URLs maps components to the addresses that this cluster reports for them. An address in a vCluster
                        is reachable only if the vCluster is published.
                      type: object
                    wave:
                      description: Wave is the name of the wave that the cluster belongs
                        to.
                      type: string
                  required:
                  - name
                  - reason
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              completedAt:
                description: CompletedAt is when the last cluster finished its turn.
                format: date-time
                type: string
              conditions:
                description: Conditions are Ready, Stalled and RolledBack.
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
              drift:
                description: Drift lists the last twenty objects whose drift was repaired,
                  newest first.
                items:
                  description: DriftRecord is the latest repair of an object that
                    someone changed directly on a cluster.
                  properties:
                    cluster:
                      description: Cluster is the name of the cluster.
                      type: string
                    message:
                      description: Message names the fields that were put back, and
                        who had changed them. It has none of their values.
                      type: string
                    object:
                      description: Object is the object's kind, namespace and name,
                        such as "Deployment shop/web".
                      type: string
                    repairedAt:
                      description: RepairedAt is when Flotilla reverted the change.
                      format: date-time
                      type: string
                  required:
                  - cluster
                  - message
                  - object
                  - repairedAt
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              history:
                description: |-
                  History lists the Application's last ten revisions, and any earlier ones that are kept for rollback,
                  oldest first. All rollouts of an Application have the same history.
                items:
                  description: RevisionRecord is the history of one revision, across
                    all of its steps.
                  properties:
                    actions:
                      description: Actions are the last twenty requests that were
                        accepted during this revision, oldest first.
                      items:
                        description: ActionRecord is a RolloutRequest that was accepted.
                        properties:
                          action:
                            description: |-
                              An Action is an operation on an Application's rollouts. To request an action, a user needs the verb
                              create and the verb of the same name as the action on rolloutrequests.
                            enum:
                            - approve
                            - pause
                            - resume
                            - retry
                            - rollback
                            - prune
                            - restart
                            - promote
                            - bypass
                            type: string
                          at:
                            format: date-time
                            type: string
                          cluster:
                            type: string
                          component:
                            type: string
                          full:
                            description: Full is true if a promotion skipped all waits.
                            type: boolean
                          outcome:
                            description: Outcome is the result of a restart.
                            enum:
                            - InProgress
                            - Completed
                            - Failed
                            - RolledBack
                            - Superseded
                            type: string
                          reason:
                            description: Reason is why the user bypassed the deployment
                              windows.
                            type: string
                          set:
                            type: string
                          to:
                            type: string
                          user:
                            type: string
                        required:
                        - action
                        - at
                        - user
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    checks:
                      description: Checks has the last result of each of the revision's
                        checks.
                      items:
                        description: CheckRecord is the result of one check for a
                          revision, on the cluster where it did worst.
                        properties:
                          cluster:
                            description: Cluster is the cluster that the result is
                              from.
                            type: string
                          failures:
                            description: Failures counts those that were not.
                            format: int32
                            type: integer
                          limit:
                            description: Limit is what the value must be, such as
                              "status 200".
                            type: string
                          message:
                            description: Message explains why the check has no result,
                              or adds detail to a failure.
                            type: string
                          name:
                            description: Name of the check.
                            type: string
                          passes:
                            description: Passes counts the measurements that were
                              within the limit, at the current traffic step.
                            format: int32
                            type: integer
                          series:
                            description: |-
                              Series has the latest measurements at the current traffic step. It is left out of the history, and of
                              some clusters if many are being checked.
                            properties:
                              max:
                                description: Max has the highest numbers that pass.
                                properties:
                                  latencyP95Milliseconds:
                                    description: |-
                                      LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                      of that range which is nearer to the limit.
                                    type: string
                                  successPercent:
                                    description: SuccessPercent is the share of requests
                                      that succeeded, in a knative check.
                                    type: string
                                  value:
                                    description: Value is the result of a prometheus
                                      check's query.
                                    type: string
                                type: object
                              min:
                                description: Min has the lowest numbers that pass.
                                properties:
                                  latencyP95Milliseconds:
                                    description: |-
                                      LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                      of that range which is nearer to the limit.
                                    type: string
                                  successPercent:
                                    description: SuccessPercent is the share of requests
                                      that succeeded, in a knative check.
                                    type: string
                                  value:
                                    description: Value is the result of a prometheus
                                      check's query.
                                    type: string
                                type: object
                              samples:
                                description: Samples are the last twenty measurements
                                  that had a result, oldest first.
                                items:
                                  description: CheckSample is one measurement that
                                    had a result.
                                  properties:
                                    at:
                                      description: At is when the measurement ended.
                                      format: date-time
                                      type: string
                                    failed:
                                      description: Failed is true if the measurement
                                        was outside a limit.
                                      type: boolean
                                    latencyP95Milliseconds:
                                      description: |-
                                        LatencyP95Milliseconds is the p95 of a knative check. Knative shows only a range, and this is the end
                                        of that range which is nearer to the limit.
                                      type: string
                                    successPercent:
                                      description: SuccessPercent is the share of
                                        requests that succeeded, in a knative check.
                                      type: string
                                    value:
                                      description: Value is the result of a prometheus
                                        check's query.
                                      type: string
                                  required:
                                  - at
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - samples
                            type: object
                          state:
                            description: State of the check.
                            enum:
                            - Waiting
                            - Running
                            - Passed
                            - Failed
                            type: string
                          step:
                            description: Step is the name of the workflow step.
                            type: string
                          trafficPercent:
                            description: TrafficPercent is the traffic step that the
                              result is from, if the rollout has traffic steps.
                            format: int32
                            type: integer
                          value:
                            description: Value is the last value that was measured,
                              such as "status 500".
                            type: string
                        required:
                        - cluster
                        - limit
                        - name
                        - state
                        - step
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    endedAt:
                      description: EndedAt is when the revision reached its outcome.
                      format: date-time
                      type: string
                    kept:
                      description: Kept is true if the revision completed and is still
                        available as the target of a rollback.
                      type: boolean
                    message:
                      description: Message explains why the revision failed or was
                        rolled back.
                      type: string
                    outcome:
                      description: Outcome is the result of the revision.
                      enum:
                      - InProgress
                      - Completed
                      - Failed
                      - RolledBack
                      - Superseded
                      type: string
                    revision:
                      description: Revision is the name of the ApplicationRevision.
                      type: string
                    rolledBackTo:
                      description: RolledBackTo is the revision that replaced this
                        one in a rollback.
                      type: string
                    startedAt:
                      description: StartedAt is when the revision became the Application's
                        latest.
                      format: date-time
                      type: string
                  required:
                  - outcome
                  - revision
                  - startedAt
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              keepsAwake:
                description: |-
                  KeepsAwake lists the vClusters that the Application has work on now, sorted by name. Those that sleep are
                  woken. All rollouts of an Application have the same list.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              milestones:
                description: |-
                  Milestones lists the last thirty starts, waits for approval and results of the Application's revisions,
                  oldest first. Notifications are made from them. All rollouts of an Application have the same milestones.
                items:
                  description: A Milestone is something that has happened to a revision.
                    Unlike an outcome, it stays when the state changes again.
                  properties:
                    action:
                      description: Action is rollback or restart if it is that which
                        waits or has failed, and not the revision's rollout.
                      enum:
                      - approve
                      - pause
                      - resume
                      - retry
                      - rollback
                      - prune
                      - restart
                      - promote
                      - bypass
                      type: string
                    clusterCount:
                      description: ClusterCount is the number of clusters that it
                        concerns.
                      format: int32
                      type: integer
                    clusters:
                      description: Clusters are the first ten clusters that it concerns.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    event:
                      description: Event is Started, AwaitingApproval, Succeeded,
                        Failed or RolledBack.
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
                    message:
                      description: Message explains it.
                      type: string
                    revision:
                      description: Revision is the name of the ApplicationRevision.
                      type: string
                    rolledBackTo:
                      description: RolledBackTo is the revision that a rollback goes
                        to.
                      type: string
                    sets:
                      description: Sets lists the ClusterSets that needed approval.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    time:
                      description: Time is when it happened. It is unique among the
                        Application's milestones.
                      format: date-time
                      type: string
                    unapproved:
                      description: Unapproved lists those of the sets that still need
                        approval.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - event
                  - revision
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pausedClusters:
                description: PausedClusters lists all paused clusters of the Application,
                  sorted by name.
                items:
                  description: PausedCluster is a cluster that Flotilla does not write
                    to, so that someone can fix it by hand.
                  properties:
                    name:
                      type: string
                    since:
                      format: date-time
                      type: string
                    user:
                      description: User is the user who paused the cluster.
                      type: string
                  required:
                  - name
                  - since
                  - user
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              restart:
                description: Restart is the latest restart that was requested since
                  the clusters received their current revision.
                properties:
                  outcome:
                    description: Outcome is the result of a revision or a restart.
                    enum:
                    - InProgress
                    - Completed
                    - Failed
                    - RolledBack
                    - Superseded
                    type: string
                  request:
                    description: Request is the UID of the RolloutRequest that started
                      the restart.
                    type: string
                  startedAt:
                    format: date-time
                    type: string
                  unapproved:
                    description: Unapproved lists the sets whose approval the restart
                      is waiting for.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  user:
                    description: User is the user who requested the restart.
                    type: string
                required:
                - outcome
                - request
                - startedAt
                - user
                type: object
              rolledBackTo:
                description: |-
                  RolledBackTo is the revision that is running, or is being restored, instead of spec.revision. If it
                  is set, the clusters do not run what the Application's spec describes.
                type: string
              startedAt:
                description: StartedAt is when the revision passed its checks on every
                  cluster.
                format: date-time
                type: string
              steering:
                description: |-
                  Steering says what a RolloutRequest would do now. All rollouts of an Application have the same. It is
                  absent if the Application is being deleted or has no clusterset-deploy step.
                properties:
                  applicationUID:
                    description: ApplicationUID is the UID of the Application.
                    type: string
                  paused:
                    description: Paused is true while no cluster may start until a
                      user resumes the rollouts.
                    type: boolean
                  pausedBy:
                    description: PausedBy is the user who paused the rollouts. It
                      is empty if they are paused only because their record was lost.
                    type: string
                  promote:
                    description: Promote has the clusters whose current wait a promotion
                      would end.
                    properties:
                      clusterCount:
                        description: ClusterCount counts all of the clusters.
                        format: int32
                        type: integer
                      clusters:
                        description: Clusters has the first twenty clusters, by name.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      components:
                        description: Components are the components that a restart
                          would apply to.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      deferred:
                        description: Deferred is true if a request would only have
                          to wait until the cause of the refusal has passed by itself.
                        type: boolean
                      refusal:
                        description: Refusal is empty if the action would take effect.
                        type: string
                    type: object
                  promoteFull:
                    description: PromoteFull has no clusters, because a full promotion
                      applies to all.
                    properties:
                      clusterCount:
                        description: ClusterCount counts all of the clusters.
                        format: int32
                        type: integer
                      clusters:
                        description: Clusters has the first twenty clusters, by name.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      components:
                        description: Components are the components that a restart
                          would apply to.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      deferred:
                        description: Deferred is true if a request would only have
                          to wait until the cause of the refusal has passed by itself.
                        type: boolean
                      refusal:
                        description: Refusal is empty if the action would take effect.
                        type: string
                    type: object
                  restart:
                    description: Restart has the clusters that have a workload to
                      restart.
                    properties:
                      clusterCount:
                        description: ClusterCount counts all of the clusters.
                        format: int32
                        type: integer
                      clusters:
                        description: Clusters has the first twenty clusters, by name.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      components:
                        description: Components are the components that a restart
                          would apply to.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      deferred:
                        description: Deferred is true if a request would only have
                          to wait until the cause of the refusal has passed by itself.
                        type: boolean
                      refusal:
                        description: Refusal is empty if the action would take effect.
                        type: string
                    type: object
                  retry:
                    description: Retry has the clusters that failed. It has none after
                      a rollback, when a retry applies to all.
                    properties:
                      clusterCount:
                        description: ClusterCount counts all of the clusters.
                        format: int32
                        type: integer
                      clusters:
                        description: Clusters has the first twenty clusters, by name.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      components:
                        description: Components are the components that a restart
                          would apply to.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      deferred:
                        description: Deferred is true if a request would only have
                          to wait until the cause of the refusal has passed by itself.
                        type: boolean
                      refusal:
                        description: Refusal is empty if the action would take effect.
                        type: string
                    type: object
                  rollbackTargets:
                    description: RollbackTargets lists the revisions that a rollback
                      can go to. The last good one is first.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  sequence:
                    description: |-
                      Sequence rises whenever a request would get another meaning: with each new revision, accepted request
                      and automatic rollback, and when a restart fails or recovers.
                    format: int64
                    type: integer
                  unapprovedPrunes:
                    description: UnapprovedPrunes lists the sets whose approval the
                      pruning of departed clusters is waiting for.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  waits:
                    description: Waits says when those waits began.
                    properties:
                      firstStartedAt:
                        format: date-time
                        type: string
                      lastStartedAt:
                        format: date-time
                        type: string
                    required:
                    - firstStartedAt
                    - lastStartedAt
                    type: object
                required:
                - applicationUID
                - promote
                - promoteFull
                - restart
                - retry
                - sequence
                type: object
              summary:
                description: Summary counts the clusters by state.
                properties:
                  asleep:
                    description: Asleep is how many of the complete clusters sleep,
                      or have just woken, so that their health is not known.
                    format: int32
                    type: integer
                  complete:
                    format: int32
                    type: integer
                  departed:
                    format: int32
                    type: integer
                  failed:
                    format: int32
                    type: integer
                  inProgress:
                    format: int32
                    type: integer
                  total:
                    format: int32
                    type: integer
                required:
                - complete
                - failed
                - inProgress
                - total
                type: object
              waves:
                description: Waves lists the waves in rollout order.
                items:
                  description: WaveStatus is the state of a wave, which is a group
                    of clusters that are rolled out together.
                  properties:
                    maxConcurrency:
                      description: MaxConcurrency is how many of the wave's clusters
                        may change at the same time.
                      format: int32
                      type: integer
                    name:
                      description: Name of the wave.
                      type: string
                    summary:
                      description: Summary counts the wave's clusters by state.
                      properties:
                        asleep:
                          description: Asleep is how many of the complete clusters
                            sleep, or have just woken, so that their health is not
                            known.
                          format: int32
                          type: integer
                        complete:
                          format: int32
                          type: integer
                        departed:
                          format: int32
                          type: integer
                        failed:
                          format: int32
                          type: integer
                        inProgress:
                          format: int32
                          type: integer
                        total:
                          format: int32
                          type: integer
                      required:
                      - complete
                      - failed
                      - inProgress
                      - total
                      type: object
                    unapproved:
                      description: Unapproved lists the sets that must be approved
                        before the wave starts.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - maxConcurrency
                  - name
                  - summary
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              workflowStepID:
                description: |-
                  WorkflowStepID is KubeVela's ID for the run of the step that this status
                  describes. It is empty until the workflow has reached the step.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
