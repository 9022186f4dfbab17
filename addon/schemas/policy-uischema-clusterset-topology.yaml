- {jsonKey: clusterSets, sort: 1, label: ClusterSets}
- {jsonKey: clusters, sort: 2}
- jsonKey: clusterSelector
  sort: 3
  label: Cluster selector
  subParameters:
    - {jsonKey: matchLabels, sort: 1, label: Labels}
    - jsonKey: matchExpressions
      sort: 2
      label: Expressions
      subParameters:
        - {jsonKey: key, sort: 1}
        - jsonKey: operator
          sort: 2
          uiType: Select
          validate:
            required: true
            options: [{label: In, value: In}, {label: Not in, value: NotIn}, {label: Exists, value: Exists}, {label: Does not exist, value: DoesNotExist}]
        - {jsonKey: values, sort: 3, conditions: [{jsonKey: operator, op: in, value: [In, NotIn]}]}
- {jsonKey: exclude, sort: 4}
- {jsonKey: namespace, sort: 5}
- {jsonKey: allowEmpty, sort: 6, label: Allow no clusters}
- {jsonKey: preview, sort: 7, disable: true}
