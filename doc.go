// Package flotilla reports the version and commit that a program was built from. It is at the root of the
// repository because only there can metadata.yaml be embedded. It reads nothing else.
package flotilla
