// Package ledger stores what the rollout controller must remember about each Application: its record, the
// revisions that the record refers to, and the charts, values, lookups and CRDs that those were planned from.
// It also keeps the events that notifications are made of: repairs of drift, and the tombstones of deleted Applications.
//
// Any of this may contain secret values, so it reads and writes only Secrets in the controller's
// namespace. Their names, labels and JSON keys are a stored format that later releases must be able to read.
package ledger
