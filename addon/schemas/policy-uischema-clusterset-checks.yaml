- jsonKey: checks
  sort: 1
  subParameters:
    - {jsonKey: name, sort: 1}
    - jsonKey: http
      sort: 2
      label: HTTP request
      subParameters:
        - {jsonKey: component, sort: 1}
        - {jsonKey: path, sort: 2}
        - {jsonKey: status, sort: 3, label: Status code}
        - {jsonKey: contains, sort: 4, label: Text in the body}
        - {jsonKey: port, sort: 5}
    - jsonKey: knative
      sort: 3
      label: Requests of the new Knative revision
      subParameters:
        - {jsonKey: component, sort: 1}
        - {jsonKey: minSuccessPercent, sort: 2, label: Percentage that must succeed}
        - {jsonKey: maxLatencyP95, sort: 3, label: Greatest latency (p95)}
        - {jsonKey: minRequests, sort: 4, label: Requests for one measurement}
    - jsonKey: prometheus
      sort: 4
      label: Prometheus query
      subParameters:
        - {jsonKey: query, sort: 1}
        - {jsonKey: min, sort: 2, label: Least value, style: {colSpan: 12}}
        - {jsonKey: max, sort: 3, label: Greatest value, style: {colSpan: 12}}
        - {jsonKey: source, sort: 4, label: MetricSource}
    - jsonKey: job
      sort: 5
      subParameters:
        - {jsonKey: image, sort: 1}
        - {jsonKey: command, sort: 2}
        - {jsonKey: args, sort: 3, label: Arguments}
        - {jsonKey: env, sort: 4, label: Environment variables}
        - {jsonKey: component, sort: 5}
        - {jsonKey: port, sort: 6}
        - {jsonKey: imagePullSecrets, sort: 7, label: Image pull Secrets}
    - {jsonKey: clusterSets, sort: 6, label: ClusterSets}
    - {jsonKey: interval, sort: 7, style: {colSpan: 8}}
    - {jsonKey: count, sort: 8, label: Measurements that must pass, style: {colSpan: 8}}
    - {jsonKey: failureLimit, sort: 9, label: Measurements that may fail, style: {colSpan: 8}}
