package checkpolicy

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/promql"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// maxQueryLength limits the work of parsing, which is done again for each cluster.
const maxQueryLength = 4096

func (r *report) checkPrometheus(deadline time.Duration) {
	spec := r.Prometheus
	if spec.Source != "" && len(validation.IsDNS1123Subdomain(spec.Source)) > 0 {
		// The value is left out, because an address may have a password.
		r.refuse(r.kindPath.Child("source"), "must be the name of a MetricSource, which an administrator creates, and cannot be an address; remove it to ask the vCluster's add-on")
	}
	switch {
	case spec.Min == nil && spec.Max == nil:
		r.refuse(r.kindPath, "the check has no limit, so it could not fail; set min, max or both")
	case spec.Min != nil && spec.Max != nil && *spec.Min > *spec.Max:
		r.refuse(r.kindPath.Child("min"), "min is %s and max is %s, so no value could pass; lower min, or raise max", number(*spec.Min), number(*spec.Max))
	}
	switch at := r.kindPath.Child("query"); {
	case strings.TrimSpace(spec.Query) == "":
		r.refuse(at, "the check does not say what to ask; set query")
	case len(spec.Query) > maxQueryLength:
		r.refuse(at, "the query has more than %d characters; move a part of it to a recording rule", maxQueryLength)
	default:
		if needed := lookback(r.prometheusCheck(nil)); needed >= deadline {
			r.refuse(at, "the query looks back %s, and only samples from the cluster's turn count, so it would have no result within the step's progressDeadline of %s; use a shorter range, or a longer progressDeadline",
				needed, deadline)
		}
	}
}

// prometheusCheck returns the check for a cluster. With no cluster, it only looks for problems.
func (r *report) prometheusCheck(cluster *fleet.Cluster) rollout.PrometheusCheck {
	spec, at := r.Prometheus, r.kindPath.Child("query")
	query, err := promql.Fill(spec.Query, override.PlaceholderPattern(), func(written string) string { return r.text(written, cluster, at) })
	if err != nil {
		r.refuse(at, "%v", err)
	}
	return rollout.PrometheusCheck{Source: spec.Source, Query: query, Min: spec.Min, Max: spec.Max}
}

// lookback returns how long a check must run before its query has a result. It is zero for a query that was refused.
func lookback(check rollout.PrometheusCheck) time.Duration {
	query, err := promql.Parse(check.Query)
	if err != nil {
		return 0
	}
	return query.Lookback()
}

func (c Check) prometheusLimit() string {
	switch least, most := c.Prometheus.Min, c.Prometheus.Max; {
	case least != nil && most != nil:
		return "from " + number(*least) + " to " + number(*most)
	case least != nil:
		return "at least " + number(*least)
	default:
		return "at most " + number(valueOr(most, 0))
	}
}
