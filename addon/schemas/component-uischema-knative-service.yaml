- {jsonKey: image, sort: 1, uiType: ImageInput}
- jsonKey: port
  sort: 2
  validate: {required: true, defaultValue: 8080, min: 1, max: 65535}
- {jsonKey: environment, sort: 3}
- {jsonKey: language, sort: 4, style: {colSpan: 12}}
- {jsonKey: framework, sort: 5, style: {colSpan: 12}}
- {jsonKey: healthPath, sort: 6, label: Health path}
- jsonKey: resources
  sort: 7
  subParameters:
    - {jsonKey: cpu, sort: 1, label: CPU, style: {colSpan: 12}}
    - {jsonKey: memory, sort: 2, style: {colSpan: 12}}
- jsonKey: autoscaling
  sort: 8
  subParameters:
    - {jsonKey: minScale, sort: 1, label: Fewest pods, style: {colSpan: 12}}
    - {jsonKey: maxScale, sort: 2, label: Most pods, style: {colSpan: 12}}
    - {jsonKey: metric, sort: 3, style: {colSpan: 12}}
    - {jsonKey: target, sort: 4, style: {colSpan: 12}}
- {jsonKey: traffic, sort: 9}
- {jsonKey: command, sort: 10}
- {jsonKey: args, sort: 11, label: Arguments}
- {jsonKey: envFrom, sort: 12, label: Environment from}
- {jsonKey: probes, sort: 13}
- {jsonKey: volumes, sort: 14}
- {jsonKey: serviceAccountName, sort: 15, label: Service account}
- {jsonKey: securityContext, sort: 16, label: Security context}
- {jsonKey: enableGraphQLFederation, sort: 200, label: GraphQL federation}
- jsonKey: openApiPath
  sort: 201
  label: OpenAPI path
  conditions: &federated [{jsonKey: enableGraphQLFederation, value: true}]
- {jsonKey: apiVersion, sort: 202, label: API version, conditions: *federated}
- {jsonKey: openApiConfigMap, sort: 203, label: OpenAPI ConfigMap}
# The image's input asks for these.
- {jsonKey: imagePullSecrets, disable: true}
