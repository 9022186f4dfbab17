- {jsonKey: components, sort: 1, label: vClusters to create, uiType: ComponentSelect}
- {jsonKey: name, sort: 2, label: Name of an existing cluster}
- jsonKey: kubeconfigSecretRef
  sort: 3
  label: Its kubeconfig
  subParameters:
    - {jsonKey: name, sort: 1, label: Secret, style: {colSpan: 12}}
    - {jsonKey: key, sort: 2, style: {colSpan: 12}}
- {jsonKey: clusterSet, sort: 4, label: Its ClusterSet}
- {jsonKey: labels, sort: 5, label: Its labels}
- {jsonKey: timeout, sort: 6, style: {colSpan: 8}}
- {jsonKey: dnsTimeout, sort: 7, label: DNS timeout, style: {colSpan: 8}}
- {jsonKey: attempts, sort: 8, style: {colSpan: 8}}
