- jsonKey: registry
  sort: 1
- jsonKey: vclusters
  label: vClusters
  sort: 2
