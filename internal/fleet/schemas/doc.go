// Package schemas provides the schemas of a cluster's custom kinds, for merging and validating objects. It
// reads CRDs from an inventory file, or from a cluster's API server. It writes nothing.
package schemas
