// Package helmchart renders Helm charts with Helm's own engine, so that the same inputs always give the same objects.
//
// Execute runs a chart's templates once. It touches no file, network or API, and runs in the render worker. A Release
// decides which jobs to run for a cluster. It reads the cluster only through Clusters, and writes only to its Memory.
package helmchart
