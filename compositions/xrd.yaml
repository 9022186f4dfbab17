apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: vclusterenvironments.flotilla.oam.dev
spec:
  group: flotilla.oam.dev
  names:
    kind: VClusterEnvironment
    plural: vclusterenvironments
    categories: [flotilla]
  # Only a cluster-scoped composite can compose provider-helm's Releases.
  scope: Cluster
  defaultCompositionRef:
    name: vclusterenvironments.flotilla.oam.dev
  # An environment keeps the chart versions that it was created with, so that upgrading the addon does not
  # upgrade any vCluster.
  defaultCompositionUpdatePolicy: Manual
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      additionalPrinterColumns:
        - {name: Set, type: string, jsonPath: .spec.clusterSet}
        - {name: Stage, type: string, jsonPath: .status.stage}
        - {name: Version, type: string, jsonPath: .status.version}
        - {name: Isolated, type: boolean, jsonPath: .status.isolated, priority: 1}
        - {name: Published, type: string, jsonPath: .status.published.domain, priority: 1}
        - {name: Endpoint, type: string, jsonPath: .status.endpoint, priority: 1}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: A vCluster on the hub with its add-ons, joined to KubeVela under this object's name.
          type: object
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')
              message: the name must be at most 40 lower-case letters, digits and hyphens, and start with a letter
            - rule: self.metadata.name != 'local'
              message: the name local is reserved for the hub; choose another
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: self.?expose.orValue('') != 'Ingress' || has(self.host)
                  message: expose Ingress needs host, a name that leads to the hub's ingress
                - rule: self.?expose.orValue('ClusterIP') != 'ClusterIP' || !has(self.host)
                  message: host needs expose LoadBalancer or Ingress; set that, or remove host
                - rule: self.?expose.orValue('') == 'LoadBalancer' || !has(self.port)
                  message: port needs expose LoadBalancer; set that, or remove port
                - rule: '!has(self.publish) || has(self.domain)'
                  message: publish needs domain, whose names lead to the hub; set that, or remove publish
              properties:
                version:
                  description: Version of vCluster. By default it keeps the one that it has. Changing it upgrades in place.
                  type: string
                  pattern: ^[0-9]+\.[0-9]+\.[0-9]+(-[-.0-9A-Za-z]+)?$
                expose:
                  description: How the API server is reached. The default is ClusterIP.
                  type: string
                  enum: [ClusterIP, LoadBalancer, Ingress]
                host:
                  description: Host name of the Ingress, or a name that resolves to the load balancer.
                  type: string
                  maxLength: 253
                  pattern: &dnsName ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                port:
                  description: Port of the load balancer. The default is the addon's loadBalancerPort.
                  type: integer
                  minimum: 1
                  maximum: 65535
                domain:
                  description: Domain of its Knative Services. The default is vcluster.internal.
                  type: string
                  maxLength: 253
                  pattern: *dnsName
                publish:
                  description: Lets its Knative Services be reached from outside, at NAME-NAMESPACE.DOMAIN.
                  type: object
                  required: [via]
                  x-kubernetes-validations:
                    - rule: self.via != 'Gateway' || !has(self.tlsSecret)
                      message: a Gateway's listeners have their own certificates; remove tlsSecret
                  properties:
                    via:
                      description: What routes the requests on the hub.
                      type: string
                      enum: [Ingress, Gateway, LoadBalancer]
                    tlsSecret:
                      description: A kubernetes.io/tls Secret of the hub, with a certificate for *.DOMAIN.
                      type: object
                      required: [namespace, name]
                      properties:
                        namespace: {type: string, minLength: 1}
                        name: {type: string, minLength: 1}
                network:
                  description: What its pods can reach, and be reached from.
                  type: object
                  properties:
                    isolated:
                      description: Whether NetworkPolicies keep it apart from the rest of the hub. The default is true, but false for a vCluster that was created before Flotilla 0.4.
                      type: boolean
                    allow:
                      description: Exceptions to its isolation. Each allows traffic in both directions.
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        minProperties: 1
                        maxProperties: 1
                        properties:
                          vcluster:
                            description: Another vCluster, which must allow this one too.
                            type: string
                            pattern: ^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$
                          namespace:
                            description: A namespace of the hub.
                            type: string
                            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                          cidr:
                            description: A range of addresses.
                            type: string
                            format: cidr
                sleep:
                  description: When it sleeps. A sleeping vCluster has no pods, and keeps its data.
                  type: object
                  required: [schedule, wake]
                  properties:
                    schedule:
                      description: When it goes to sleep, in cron format, such as "0 20 * * 1-5".
                      type: string
                      minLength: 1
                      maxLength: 256
                    wake:
                      description: When it wakes, in cron format, such as "0 7 * * 1-5".
                      type: string
                      minLength: 1
                      maxLength: 256
                    timeZone:
                      description: IANA name of the zone of both times, such as Europe/Berlin. The default is UTC.
                      type: string
                      maxLength: 64
                secrets:
                  description: Secrets of the hub to keep copied inside it.
                  type: array
                  maxItems: 16
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [namespace, name]
                  items:
                    type: object
                    required: [namespace, name]
                    properties:
                      namespace: {type: string, minLength: 1}
                      name: {type: string, minLength: 1}
                      namespaces:
                        description: Namespaces that get a copy. The default is namespace.
                        type: array
                        maxItems: 32
                        x-kubernetes-list-type: set
                        items: {type: string}
                values:
                  description: Values of vCluster's chart, at the paths that the administrator allows.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                addons:
                  description: Add-ons by their names in the catalogue. Naming one turns it on, unless enabled is false.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      enabled: {type: boolean}
                      version:
                        type: string
                        pattern: ^v?[0-9]+\.[0-9]+\.[0-9]+([-+][-+.0-9A-Za-z]+)?$
                      values:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                deletionPolicy:
                  description: Orphan keeps the vCluster and its data when this object is deleted. The default is Delete.
                  type: string
                  enum: [Delete, Orphan]
                clusterSet:
                  description: ClusterSet that the cluster joins.
                  type: string
                labels:
                  description: Labels of the cluster.
                  type: object
                  additionalProperties: {type: string}
                join:
                  description: Limits of the join.
                  type: object
                  default: {}
                  properties:
                    dnsTimeout:
                      description: How long the endpoint may take to resolve and accept connections.
                      type: string
                      default: 5m
                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    attempts:
                      description: How often the API server may fail before the join does.
                      type: integer
                      default: 3
                      minimum: 1
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that stage, message and failed describe.
                  type: integer
                  format: int64
                stage:
                  description: Namespace, Network, Expose, VCluster, Credentials, DNS, TLS, API, Joined, AddOns, Publish, Ready, FallingAsleep, Asleep, Waking or Deleting.
                  type: string
                message:
                  description: What the environment is waiting for, or what went wrong.
                  type: string
                failed:
                  description: True when the environment cannot become ready without help.
                  type: boolean
                version:
                  description: Version of vCluster that is installed.
                  type: string
                endpoint:
                  description: Where the hub reaches the API server.
                  type: string
                credentialsExpireAt:
                  description: When the hub's credentials for the cluster expire.
                  type: string
                  format: date-time
                isolated:
                  description: True once its namespace has the NetworkPolicies that isolate it.
                  type: boolean
                published:
                  description: Set while the hub routes requests to its Knative Services.
                  type: object
                  properties:
                    domain: {type: string}
                    scheme: {type: string}
                    address:
                      description: What the domain's names must resolve to.
                      type: string
