// Package admission has the controller's validating webhooks, and the server that all its webhooks share.
//
// It rejects an Application with problems that can be found without a cluster, so that vela up itself
// fails. That only reports them sooner: the workflow steps reject the same problems, so the API server
// may admit an Application while the webhook is unreachable. It rejects an invalid DeploymentWindow in the
// same way: one that is admitted unchecked closes its sets.
//
// It also guards vClusters and the generated values of charts against edits and deletions that would lose
// them. While the webhook is unreachable, the API server deletes no vCluster and no part of one. Nor does it
// admit a new or changed expiry policy, whose time may have passed.
//
// It reads the hub. It writes only the Secret with the server's certificate, and the CA bundles
// of the addon's webhook configurations.
package admission
