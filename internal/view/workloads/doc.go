// Package workloads finds the Services and workloads that an Application has on its clusters, whether Flotilla or
// KubeVela applied them. It reads their URLs and logs, and forwards local ports to them.
//
// It reads the hub, and the clusters through KubeVela's gateway, with the caller's own rights. It changes no
// object. It listens only on 127.0.0.1, and uses DNS only to check that a published URL resolves.
package workloads
