// Package definitions embeds the definitions that the CLI knows without a hub. It holds only data.
package definitions

import "embed"

// Files holds Flotilla's definitions as *.cue, and KubeVela's built-in ones as
// kubevela/*.yaml.
//
//go:embed *.cue kubevela
var Files embed.FS
