package flotilla

import _ "embed" // For Metadata.

// Metadata is the addon's metadata.yaml, the one place that states the version.
//
//go:embed metadata.yaml
var Metadata []byte
