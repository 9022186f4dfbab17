- {jsonKey: policies, sort: 1, uiType: PolicySelect}
- {jsonKey: components, sort: 2, uiType: ComponentSelect}
- jsonKey: rolloutStrategy
  sort: 3
  label: Strategy
  subParameters:
    - jsonKey: type
      sort: 1
      uiType: Select
      validate:
        required: true
        defaultValue: All
        options:
          - {label: All at once, value: All}
          - {label: A sliding window, value: Progressive}
          - {label: One ClusterSet after another, value: ProgressivePerGroup}
    - {jsonKey: canaries, sort: 2}
    # A text input would send "2", which is no percentage. For one, use the editor for YAML.
    - {jsonKey: maxConcurrency, sort: 3, label: Clusters at a time, uiType: Number, style: {colSpan: 12}}
    - {jsonKey: maxFailures, sort: 4, label: Clusters that may fail, uiType: Number, style: {colSpan: 12}}
    - {jsonKey: minSuccessTime, sort: 5, label: Time to stay healthy, style: {colSpan: 8}}
    - {jsonKey: progressDeadline, sort: 6, label: Deadline for a cluster, style: {colSpan: 8}}
    - {jsonKey: timeout, sort: 7, style: {colSpan: 8}}
    - {jsonKey: approveBefore, sort: 8, label: Sets that need approval}
    - jsonKey: onFailure
      sort: 9
      label: On failure
      uiType: Select
      validate:
        required: true
        defaultValue: Halt
        options: [{label: Halt, value: Halt}, {label: Roll back, value: Rollback}]
    - jsonKey: traffic
      sort: 10
      label: Traffic steps
      subParameters:
        - {jsonKey: steps, sort: 1, label: Percentages}
        - {jsonKey: interval, sort: 2, label: Time at each step}
- {jsonKey: enable, sort: 4, style: {colSpan: 12}}
- {jsonKey: prune, sort: 5, style: {colSpan: 12}}
