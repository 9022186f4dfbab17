package main

// What corrects vCluster's copies on the hub. internal/controller/synced says why each is needed.

syncedWebhooks: [for hook in [{
	// vCluster tries a refused copy again, but would never correct one that passed as it was.
	name: "synced-budgets.flotilla.oam.dev"
	clientConfig: service: webhookService & {path: "/synced/budget"}
	rules: [{apiGroups: ["policy"], apiVersions: ["v1"], resources: ["poddisruptionbudgets"], operations: ["CREATE", "UPDATE"]}]
	namespaceSelector: matchExpressions: [{key: "flotilla.oam.dev/vcluster", operator: "Exists"}]
	failurePolicy: "Fail"
	matchConditions: [{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"}]
}, {
	// Pods must start while Flotilla is down.
	name: "synced-pods.flotilla.oam.dev"
	clientConfig: service: webhookService & {path: "/synced/pod"}
	rules: [{apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"]}]
	namespaceSelector: matchLabels: "flotilla.oam.dev/has-pull-secret": "true"
	failurePolicy: "Ignore"
	matchConditions: [{name: "lacks-it", expression: "!object.spec.?imagePullSecrets.orValue([]).exists(s, s.?name.orValue('') == '\(pullSecretCopy)')"}]
}] {
	hook & {objectSelector: syncedObjects, timeoutSeconds: 10, sideEffects: "None", admissionReviewVersions: ["v1"]}
}]
