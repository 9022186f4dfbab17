---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: rolloutrequests.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: RolloutRequest
    listKind: RolloutRequestList
    plural: rolloutrequests
    singular: rolloutrequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.application
      name: Application
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.user
      name: User
      type: string
    - jsonPath: .status.answer
      name: Answer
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
        description: |-
          A RolloutRequest controls an Application's rollouts, for example by approving or pausing them, without
          editing the Application.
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
            description: RolloutRequestSpec describes the requested action, and who
              requests it.
            properties:
              action:
                description: Action is the operation to perform.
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
              application:
                description: Application is the name of an Application in this namespace.
                maxLength: 253
                minLength: 1
                type: string
              cluster:
                description: |-
                  Cluster limits a retry, prune or restart to one cluster. With pause, it stops all writes to that
                  cluster until a resume request names the same cluster.
                maxLength: 253
                type: string
              component:
                description: Component limits a restart to one component.
                maxLength: 253
                type: string
              dryRun:
                description: DryRun previews the request without performing it. The
                  result is in status.preview.
                type: boolean
              full:
                description: Full makes a promotion skip every remaining traffic step
                  and soak of the revision, on all clusters.
                type: boolean
              precondition:
                description: Precondition makes the controller refuse the request
                  if the rollouts have moved on since its author saw them.
                properties:
                  applicationUID:
                    description: ApplicationUID must be the UID of the Application.
                    type: string
                  sequence:
                    description: Sequence must be the current sequence. So of several
                      requests with the same precondition, at most one is accepted.
                    format: int64
                    type: integer
                  waitsStartedBy:
                    description: WaitsStartedBy keeps a promotion from ending a wait
                      that began after this time. Set it to waits.lastStartedAt.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - applicationUID
                - sequence
                type: object
              reason:
                description: Reason is why the deployment windows are bypassed. The
                  history keeps it.
                maxLength: 512
                type: string
              revision:
                description: |-
                  Revision is the ApplicationRevision that the request is for. The request is refused if this is no
                  longer the latest revision. Pause and resume ignore it.
                maxLength: 253
                type: string
              set:
                description: Set is the name of the ClusterSet to approve.
                maxLength: 253
                type: string
              to:
                description: To is the revision to roll back to. It must be one of
                  the last ten completed revisions.
                maxLength: 253
                type: string
              user:
                description: User is the user who makes the request. The API server
                  rejects any name except the caller's own.
                maxLength: 512
                minLength: 1
                type: string
            required:
            - action
            - application
            - user
            type: object
            x-kubernetes-validations:
            - message: a request cannot change; make another
              rule: self == oldSelf
            - message: approve needs a set, and no other action takes one
              rule: has(self.set) == (self.action == 'approve')
            - message: approve, rollback, promote and bypass take no cluster
              rule: '!has(self.cluster) || !(self.action in [''approve'', ''rollback'',
                ''promote'', ''bypass''])'
            - message: only promote takes full
              rule: '!has(self.full) || self.action == ''promote'''
            - message: bypass needs a reason, and no other action takes one
              rule: (has(self.reason) && size(self.reason.trim()) > 0) == (self.action
                == 'bypass')
            - message: only rollback takes a revision to go to
              rule: '!has(self.to) || self.action == ''rollback'''
            - message: only restart takes a component
              rule: '!has(self.component) || self.action == ''restart'''
            - message: only a rollback and the resume of a cluster have a dry run
              rule: '!has(self.dryRun) || !self.dryRun || self.action == ''rollback''
                || self.action == ''resume'' && has(self.cluster)'
            - message: every action except pause and resume needs the revision that
                it is meant for
              rule: has(self.revision) || self.action in ['pause', 'resume']
          status:
            description: RolloutRequestStatus is the controller's answer. It is empty
              at first, and is written only once.
            properties:
              answer:
                description: Answer shows whether a request was accepted.
                enum:
                - Accepted
                - Refused
                type: string
              message:
                description: Message explains what happens next, or why the request
                  was refused.
                type: string
              outdated:
                description: Outdated is true if the request was refused because its
                  precondition no longer holds.
                type: boolean
              preview:
                description: Preview is set when a dry run is accepted.
                properties:
                  differences:
                    description: Differences are the changes, in the format of flotilla
                      diff -o json.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  notes:
                    description: Notes describe what is not included in the differences.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
