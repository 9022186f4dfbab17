---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: deploymentwindows.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: DeploymentWindow
    listKind: DeploymentWindowList
    plural: deploymentwindows
    singular: deploymentwindow
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterSets
      name: Sets
      type: string
    - jsonPath: .spec.description
      name: Description
      type: string
    - jsonPath: .spec.allow
      name: Allow
      priority: 1
      type: string
    - jsonPath: .spec.deny
      name: Deny
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A DeploymentWindow limits when rollouts may start on the members of ClusterSets. A cluster may start only
          while every window of every set that it belongs to is open. Rollbacks and drift repair never wait.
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
            description: DeploymentWindowSpec says when the members of some ClusterSets
              may start to change.
            properties:
              allow:
                description: |-
                  Allow lists the periods in which the window is open. If it is empty, the window is open
                  at all times that Deny does not list.
                items:
                  description: A WindowPeriod either repeats, with a schedule and
                    a duration, or happens once, between two dates.
                  properties:
                    duration:
                      description: |-
                        Duration is how long the period lasts after each start, such as 8h or 1h30m. It is counted on the
                        local clock: 8h from 22:00 ends at 06:00, also in a night when summer time starts or ends.
                      maxLength: 16
                      type: string
                      x-kubernetes-validations:
                      - message: use hours and minutes, such as 8h or 1h30m
                        rule: self.matches('^([0-9]+h|[0-9]+m|[0-9]+h[0-9]+m)(0s)?$')
                    from:
                      description: |-
                        From is the first day of the period, such as 2030-12-20, or the time at which it starts,
                        such as 2030-12-20T18:00. Without it, the period has already started.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: use a date such as 2030-12-20 or a time such as 2030-12-20T18:00,
                          and put the zone in timeZone
                        rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2})?$')
                    schedule:
                      description: Schedule is when the period starts, in cron format,
                        such as "0 9 * * mon-fri".
                      maxLength: 256
                      minLength: 1
                      type: string
                    timeZone:
                      description: TimeZone is the IANA name of the zone of the schedule
                        or the dates, such as Europe/Berlin. The default is UTC.
                      maxLength: 64
                      type: string
                    to:
                      description: |-
                        To is the last day of the period, which is included, or the time at which it ends.
                        Without it, the period never ends.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: use a date such as 2030-12-20 or a time such as 2030-12-20T18:00,
                          and put the zone in timeZone
                        rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2})?$')
                  type: object
                  x-kubernetes-validations:
                  - message: set either schedule and duration, or from and to
                    rule: has(self.schedule) != (has(self.from) || has(self.to))
                  - message: set schedule and duration together
                    rule: has(self.schedule) == has(self.duration)
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              clusterSets:
                description: |-
                  ClusterSets names the sets that the window applies to. It applies to each of their members,
                  however an Application selects that cluster.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              deny:
                description: Deny lists the periods in which the window is closed,
                  even if Allow lists them too.
                items:
                  description: A WindowPeriod either repeats, with a schedule and
                    a duration, or happens once, between two dates.
                  properties:
                    duration:
                      description: |-
                        Duration is how long the period lasts after each start, such as 8h or 1h30m. It is counted on the
                        local clock: 8h from 22:00 ends at 06:00, also in a night when summer time starts or ends.
                      maxLength: 16
                      type: string
                      x-kubernetes-validations:
                      - message: use hours and minutes, such as 8h or 1h30m
                        rule: self.matches('^([0-9]+h|[0-9]+m|[0-9]+h[0-9]+m)(0s)?$')
                    from:
                      description: |-
                        From is the first day of the period, such as 2030-12-20, or the time at which it starts,
                        such as 2030-12-20T18:00. Without it, the period has already started.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: use a date such as 2030-12-20 or a time such as 2030-12-20T18:00,
                          and put the zone in timeZone
                        rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2})?$')
                    schedule:
                      description: Schedule is when the period starts, in cron format,
                        such as "0 9 * * mon-fri".
                      maxLength: 256
                      minLength: 1
                      type: string
                    timeZone:
                      description: TimeZone is the IANA name of the zone of the schedule
                        or the dates, such as Europe/Berlin. The default is UTC.
                      maxLength: 64
                      type: string
                    to:
                      description: |-
                        To is the last day of the period, which is included, or the time at which it ends.
                        Without it, the period never ends.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: use a date such as 2030-12-20 or a time such as 2030-12-20T18:00,
                          and put the zone in timeZone
                        rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2})?$')
                  type: object
                  x-kubernetes-validations:
                  - message: set either schedule and duration, or from and to
                    rule: has(self.schedule) != (has(self.from) || has(self.to))
                  - message: set schedule and duration together
                    rule: has(self.schedule) == has(self.duration)
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              description:
                description: Description says what the window is for. The status of
                  a waiting cluster shows it.
                maxLength: 120
                type: string
            required:
            - clusterSets
            type: object
            x-kubernetes-validations:
            - message: the window has no period; add one to allow or deny
              rule: (has(self.allow) && size(self.allow) > 0) || (has(self.deny) &&
                size(self.deny) > 0)
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
