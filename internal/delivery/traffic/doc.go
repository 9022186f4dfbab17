// Package traffic decides how a Knative Service routes requests during a rollout with traffic steps.
//
// It sends no request. Package delivery reads the objects, and writes what this package decides.
package traffic
