# VelaUX lays each form in this folder over one that it makes from the parameters.
# A validate replaces all that it takes from there, so it repeats the default.
- {jsonKey: registry, sort: 1}
- {jsonKey: vclusters, sort: 2, label: vClusters}
- {jsonKey: impersonateUsers, sort: 3, label: Act as users}
- {jsonKey: healthInterval, sort: 4, label: Health interval}
- {jsonKey: imageMirror, sort: 5, label: Image mirror}
- jsonKey: knativeWebserviceNamespaces
  sort: 6
  label: Namespaces with Knative as webservice
  validate: {required: false, defaultValue: []}
- {jsonKey: logLevel, sort: 7, label: Log level}
- {jsonKey: controllerMemory, sort: 8, label: Memory of the controller}

- jsonKey: installCrossplane
  sort: 10
  label: Install Crossplane
  conditions: &withVClusters [{jsonKey: vclusters, value: true}]
- {jsonKey: crossplaneNamespace, sort: 11, label: Crossplane's namespace, conditions: *withVClusters}
- {jsonKey: installProviderHelm, sort: 12, label: Install provider-helm, conditions: *withVClusters}
- {jsonKey: providerHelmVersion, sort: 13, label: Version of provider-helm, conditions: *withVClusters}
- {jsonKey: providerConfig, sort: 14, label: ProviderConfig, conditions: *withVClusters}
- {jsonKey: chartMirror, sort: 15, label: Chart mirror, conditions: *withVClusters}
- {jsonKey: chartPullSecret, sort: 16, label: Pull Secret for charts, conditions: *withVClusters}
- jsonKey: defaultAddons
  sort: 17
  label: Default add-ons
  conditions: *withVClusters
  validate: {required: false, defaultValue: [knative-serving]}
- {jsonKey: allowedValues, sort: 18, label: Allowed values, conditions: *withVClusters}
- {jsonKey: ingressClass, sort: 19, label: IngressClass, conditions: *withVClusters}
- {jsonKey: ingressAnnotations, sort: 20, label: Annotations of Ingresses, conditions: *withVClusters, validate: {required: false}}
- {jsonKey: loadBalancerAnnotations, sort: 21, label: Annotations of load balancers, conditions: *withVClusters, validate: {required: false}}
