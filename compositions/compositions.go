// Package compositions holds the XRD, the Composition and the charts from which Crossplane creates
// vClusters. It embeds the parts that the CLI needs to check a vCluster without a hub, and has no logic.
package compositions

import "embed"

// XRD defines the kind VClusterEnvironment.
//
//go:embed xrd.yaml
var XRD []byte

// Catalogue has the built-in add-ons, in CUE.
//
//go:embed catalogue.cue
var Catalogue string

// ChartSchemas has the values.schema.json of each of Flotilla's own charts.
//
//go:embed charts/*/values.schema.json
var ChartSchemas embed.FS
