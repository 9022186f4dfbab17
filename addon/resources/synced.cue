package main

// These webhooks correct the copies that vCluster syncs to the hub. internal/controller/synced explains why each is
// needed.

syncedWebhooks: [for hook in [{
	// vCluster retries a copy that was refused, but would never correct a copy that was admitted unchanged.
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
