// Package checks measures the checks of a clusterset-checks policy. It takes single measurements, and keeps no
// schedule: the rollout controller calls a [Measurer] at its check's interval, and internal/rollout judges the results.
//
// It reaches a cluster only through the gateway, as the Application's identity, and reaches workloads only through
// that cluster's API server. The only objects that it writes are the Jobs of job checks. On the hub it reads
// MetricSources and their Secrets.
package checks
