// Package render turns components into objects with KubeVela's own renderer.
//
// Rendering reaches no network and no Kubernetes API. A chart reads clusters, and stores its generated values, only
// through the interfaces in Charts. Users' CUE and all charts run in a worker process that limits time and memory.
// Importing this package replaces KubeVela's process-wide CUE compiler: see sandbox.go.
package render
