// Package diff computes what would change on each cluster between two states of a fleet, field by field, and groups
// the clusters that have the same change. Its reports contain no value of a Secret.
//
// It never writes. Only Live reads clusters; everything else is pure.
package diff
