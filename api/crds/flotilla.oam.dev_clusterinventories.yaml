---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: clusterinventories.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    categories:
    - flotilla
    kind: ClusterInventory
    listKind: ClusterInventoryList
    plural: clusterinventories
    singular: clusterinventory
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.application
      name: Application
      type: string
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A ClusterInventory records what an Application has deployed to one cluster. The controller writes it
          before it changes the cluster.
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
            description: ClusterInventorySpec lists everything that an Application
              has deployed to one cluster.
            properties:
              application:
                description: Application is the name of an Application in this namespace.
                type: string
              cluster:
                description: Cluster is the name of the cluster.
                type: string
              clusterUID:
                description: |-
                  ClusterUID is the UID of the cluster's kube-system namespace. It distinguishes the cluster from a
                  later one with the same name.
                type: string
              completedJobs:
                description: |-
                  CompletedJobs lists the digests of the last 1,000 Jobs that completed on the cluster, so that a
                  return to an earlier revision does not run them again.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              components:
                description: Components are the components as they were planned. The
                  most recently changed component is last.
                items:
                  description: InventoryComponent is one component in one namespace
                    of a cluster.
                  properties:
                    applied:
                      description: Applied is true once a delegated component has
                        been passed to KubeVela.
                      type: boolean
                    changedAt:
                      description: ChangedAt is when the component's content last
                        changed.
                      format: date-time
                      type: string
                    content:
                      description: |-
                        Content has the manifests and health checks, as compressed JSON. The
                        values of Secrets are encrypted with a key that only the controller has.
                      format: byte
                      type: string
                    delegated:
                      description: |-
                        Delegated is true if KubeVela deploys the component, through an Application with the same name as
                        this inventory. A delegated component lists no objects here.
                      type: boolean
                    departed:
                      description: Departed is true if the cluster is no longer selected
                        for the component. The component stays until it is pruned.
                      type: boolean
                    dependsOn:
                      description: DependsOn lists the components that must be healthy
                        before this component changes.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    digest:
                      description: Digest identifies the content. It is cleared if
                        some of the objects move to another component.
                      type: string
                    name:
                      type: string
                    namespace:
                      description: Namespace is the target namespace.
                      type: string
                    objects:
                      items:
                        description: InventoryObject is an object that has been applied
                          to a cluster, or is about to be.
                        properties:
                          apiVersion:
                            type: string
                          applied:
                            description: Applied is true once the cluster has accepted
                              the manifest with that digest.
                            type: boolean
                          attempt:
                            description: |-
                              Attempt identifies the current attempt to run the Job. A failed Job runs again when this value
                              changes. It is empty for a Job that Flotilla has not started.
                            type: string
                          changedSettings:
                            description: |-
                              ChangedSettings lists the ConfigMaps and Secrets, such as Secret/database, that changed while the
                              workload's pod template had no digest of them.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          digest:
                            description: |-
                              Digest identifies the object's manifest in the component's content. It is empty for an object that
                              KubeVela applied. Flotilla watches such an object but does not repair it.
                            type: string
                          dueAt:
                            description: |-
                              DueAt is the event at which the hook runs for the component's latest change. If it is empty, the
                              hook counts as applied and is not touched.
                            type: string
                          finished:
                            description: Finished is true once the Job or hook has
                              completed. It is then not run again.
                            type: boolean
                          garbageCollect:
                            description: |-
                              GarbageCollect is the strategy of the garbage-collect rule that selected
                              the object when it was planned: onAppUpdate, onAppDelete or never.
                            type: string
                          hooks:
                            description: Hooks are the Helm hook events of an object
                              from a chart.
                            items:
                              description: A HookEvent is a value of the annotation
                                helm.sh/hook.
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          images:
                            description: |-
                              Images are the container images that the workload had when it was last read from the cluster. They
                              do not change until a new manifest is applied.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          jobDigest:
                            description: |-
                              JobDigest identifies a Job, or a Pod that is a chart's hook. It is computed from the object's name
                              and the work that it does.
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
                          resource:
                            description: Resource is the plural resource name of the
                              object's kind on the cluster. It is set for dropped
                              objects.
                            type: string
                          restartHashes:
                            additionalProperties:
                              type: string
                            description: |-
                              RestartHashes maps the planned values of the pod template's app.oam.dev/trait-restart-hash-*
                              annotations to the values that running pods have for the same content. This prevents a restart when
                              Flotilla takes over a workload.
                            type: object
                          since:
                            description: Since is the ApplicationRevision that first
                              deployed the object to the cluster.
                            type: string
                          trait:
                            description: |-
                              Trait is the type of the trait that generated the object, as in its label trait.oam.dev/type. It is
                              empty for a component's workload.
                            type: string
                          wasApplied:
                            description: |-
                              WasApplied is true if the cluster has accepted an earlier manifest but not yet the current one. For
                              a Job, only a manifest of the same attempt counts.
                            type: boolean
                        required:
                        - apiVersion
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    previousRevision:
                      description: PreviousRevision is the revision that the cluster
                        runs until all objects of the new revision are applied.
                      type: string
                    revision:
                      description: Revision is the ApplicationRevision that the component
                        comes from.
                      type: string
                    step:
                      description: Step is the workflow step that deploys the component,
                        or that last deployed it.
                      type: string
                    type:
                      description: Type is the component's type.
                      type: string
                  required:
                  - name
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              dropped:
                description: |-
                  Dropped lists the objects that were removed from their components. They are either retained, or
                  deleted once the revision completes. Only delegated components have content here.
                items:
                  description: InventoryComponent is one component in one namespace
                    of a cluster.
                  properties:
                    applied:
                      description: Applied is true once a delegated component has
                        been passed to KubeVela.
                      type: boolean
                    changedAt:
                      description: ChangedAt is when the component's content last
                        changed.
                      format: date-time
                      type: string
                    content:
                      description: |-
                        Content has the manifests and health checks, as compressed JSON. The
                        values of Secrets are encrypted with a key that only the controller has.
                      format: byte
                      type: string
                    delegated:
                      description: |-
                        Delegated is true if KubeVela deploys the component, through an Application with the same name as
                        this inventory. A delegated component lists no objects here.
                      type: boolean
                    departed:
                      description: Departed is true if the cluster is no longer selected
                        for the component. The component stays until it is pruned.
                      type: boolean
                    dependsOn:
                      description: DependsOn lists the components that must be healthy
                        before this component changes.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    digest:
                      description: Digest identifies the content. It is cleared if
                        some of the objects move to another component.
                      type: string
                    name:
                      type: string
                    namespace:
                      description: Namespace is the target namespace.
                      type: string
                    objects:
                      items:
                        description: InventoryObject is an object that has been applied
                          to a cluster, or is about to be.
                        properties:
                          apiVersion:
                            type: string
                          applied:
                            description: Applied is true once the cluster has accepted
                              the manifest with that digest.
                            type: boolean
                          attempt:
                            description: |-
                              Attempt identifies the current attempt to run the Job. A failed Job runs again when this value
                              changes. It is empty for a Job that Flotilla has not started.
                            type: string
                          changedSettings:
                            description: |-
                              ChangedSettings lists the ConfigMaps and Secrets, such as Secret/database, that changed while the
                              workload's pod template had no digest of them.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          digest:
                            description: |-
                              Digest identifies the object's manifest in the component's content. It is empty for an object that
                              KubeVela applied. Flotilla watches such an object but does not repair it.
                            type: string
                          dueAt:
                            description: |-
                              DueAt is the event at which the hook runs for the component's latest change. If it is empty, the
                              hook counts as applied and is not touched.
                            type: string
                          finished:
                            description: Finished is true once the Job or hook has
                              completed. It is then not run again.
                            type: boolean
                          garbageCollect:
                            description: |-
                              GarbageCollect is the strategy of the garbage-collect rule that selected
                              the object when it was planned: onAppUpdate, onAppDelete or never.
                            type: string
                          hooks:
                            description: Hooks are the Helm hook events of an object
                              from a chart.
                            items:
                              description: A HookEvent is a value of the annotation
                                helm.sh/hook.
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          images:
                            description: |-
                              Images are the container images that the workload had when it was last read from the cluster. They
                              do not change until a new manifest is applied.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          jobDigest:
                            description: |-
                              JobDigest identifies a Job, or a Pod that is a chart's hook. It is computed from the object's name
                              and the work that it does.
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
                          resource:
                            description: Resource is the plural resource name of the
                              object's kind on the cluster. It is set for dropped
                              objects.
                            type: string
                          restartHashes:
                            additionalProperties:
                              type: string
                            description: |-
                              RestartHashes maps the planned values of the pod template's app.oam.dev/trait-restart-hash-*
                              annotations to the values that running pods have for the same content. This prevents a restart when
                              Flotilla takes over a workload.
                            type: object
                          since:
                            description: Since is the ApplicationRevision that first
                              deployed the object to the cluster.
                            type: string
                          trait:
                            description: |-
                              Trait is the type of the trait that generated the object, as in its label trait.oam.dev/type. It is
                              empty for a component's workload.
                            type: string
                          wasApplied:
                            description: |-
                              WasApplied is true if the cluster has accepted an earlier manifest but not yet the current one. For
                              a Job, only a manifest of the same attempt counts.
                            type: boolean
                        required:
                        - apiVersion
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    previousRevision:
                      description: PreviousRevision is the revision that the cluster
                        runs until all objects of the new revision are applied.
                      type: string
                    revision:
                      description: Revision is the ApplicationRevision that the component
                        comes from.
                      type: string
                    step:
                      description: Step is the workflow step that deploys the component,
                        or that last deployed it.
                      type: string
                    type:
                      description: Type is the component's type.
                      type: string
                  required:
                  - name
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              migrating:
                description: Migrating is true while the objects still belong to the
                  child Application that Flotilla 0.3.0 deployed them through.
                type: boolean
              sets:
                description: Sets are the ClusterSets that the cluster was in when
                  it last changed.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            required:
            - application
            - cluster
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
