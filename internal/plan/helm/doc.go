// Package helm decodes the properties of KubeVela's helmchart components, and fetches their charts and values.
//
// A Fetcher sends requests to chart servers, reads Secrets and ConfigMaps on the hub, and returns what it found as
// Sources. ReadArchive reads a local chart. The package writes nothing. Rendering is a separate step, in package render,
// which reads only the Sources.
package helm
