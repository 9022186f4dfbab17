- jsonKey: clusterSetOverrides
  sort: 1
  label: Entries
  subParameters:
    - {jsonKey: clusterSetName, sort: 1, label: ClusterSet}
    - {jsonKey: clusterSelector, sort: 2, label: Cluster selector}
    - jsonKey: manifestOverrides
      sort: 3
      label: Changes to objects
      subParameters:
        - jsonKey: resourceIdentifier
          sort: 1
          label: Objects
          subParameters:
            - {jsonKey: kind, sort: 1}
            - {jsonKey: name, sort: 2}
            - {jsonKey: apiVersion, sort: 3, label: API version}
        - jsonKey: override
          sort: 2
          subParameters:
            - {jsonKey: replaceManifest, sort: 1, label: Replacement}
            - {jsonKey: mergePatch, sort: 2, label: Merge patch}
            - jsonKey: specOverride
              sort: 3
              label: JSON Patch
              subParameters:
                - jsonKey: op
                  sort: 1
                  label: Operation
                  uiType: Select
                  validate:
                    required: true
                    options:
                      - {label: Add, value: add}
                      - {label: Remove, value: remove}
                      - {label: Replace, value: replace}
                      - {label: Move, value: move}
                      - {label: Copy, value: copy}
                      - {label: Test, value: test}
                - {jsonKey: path, sort: 2}
                - {jsonKey: value, sort: 3, conditions: [{jsonKey: op, op: in, value: [add, replace, test]}]}
                - {jsonKey: from, sort: 4, conditions: [{jsonKey: op, op: in, value: [move, copy]}]}
            - {jsonKey: metadataOverride, sort: 4, label: Metadata}
        - {jsonKey: optional, sort: 3, label: May match nothing}
    - {jsonKey: excludeComponents, sort: 4, label: Excluded components, uiType: ComponentSelect}
    - {jsonKey: name, sort: 5}
    - {jsonKey: extends, sort: 6}
    - {jsonKey: optional, sort: 7, label: Set may be unknown}
