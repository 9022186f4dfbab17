- {jsonKey: clusterSet, sort: 1, label: ClusterSet}
- {jsonKey: labels, sort: 2}
# Another name would be another cluster.
- {jsonKey: name, sort: 3, validate: {immutable: true}}
- {jsonKey: version, sort: 4}
- {jsonKey: expose, sort: 5}
- jsonKey: host
  sort: 6
  conditions: [{jsonKey: expose, op: in, value: [LoadBalancer, Ingress]}]
- jsonKey: port
  sort: 7
  conditions: [{jsonKey: expose, op: in, value: [LoadBalancer]}]
- {jsonKey: deletionPolicy, sort: 8, label: Deletion policy}
- jsonKey: sleep
  sort: 9
  subParameters:
    - {jsonKey: schedule, sort: 1, label: Sleep at}
    - {jsonKey: wake, sort: 2, label: Wake at}
    - {jsonKey: timeZone, sort: 3, label: Time zone}
- {jsonKey: knativeServing, sort: 10, label: Knative Serving, style: {colSpan: 8}}
- {jsonKey: istio, sort: 11, style: {colSpan: 8}}
- {jsonKey: argoCD, sort: 12, label: Argo CD, style: {colSpan: 8}}
- {jsonKey: crossplane, sort: 13, style: {colSpan: 8}}
- {jsonKey: observability, sort: 14, style: {colSpan: 8}}
- {jsonKey: addons, sort: 15, label: Add-ons}
- {jsonKey: domain, sort: 16}
- {jsonKey: publish, sort: 17}
- {jsonKey: network, sort: 18}
# The short form of an item is a Secret's name.
- {jsonKey: secrets, sort: 19, uiType: Strings}
- {jsonKey: values, sort: 20}
# A join-cluster step sets these.
- jsonKey: join
  disable: true
