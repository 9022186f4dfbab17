package checks

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/promql"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A prometheusMeasurer compares the result of a query with a check's limits.
type prometheusMeasurer struct{ run Run }

func newPrometheus(run Run) Measurer { return prometheusMeasurer{run} }

func (prometheusMeasurer) Cleanup(context.Context) error { return nil }

func (m prometheusMeasurer) Measure(ctx context.Context) rollout.Measurement {
	query, err := promql.Parse(m.run.Prometheus.Query)
	if err != nil {
		return inconclusive("%v", err)
	}
	// This comes before any wait, so that a wrong source is reported at once.
	server, err := prometheusServerOf(ctx, m.run)
	if err != nil {
		return inconclusive("%v", err)
	}
	// A series that has had no sample for longer than this is more likely gone than late.
	if age := time.Since(m.run.Since); time.Second <= age && age < promql.ScrapeInterval && query.LeftOut(age) != "" {
		late, err := server.query(ctx, query.LeftOut(age))
		if err != nil {
			return inconclusive("%v", err)
		}
		if len(late) > 0 {
			return inconclusive("waiting for %s to scrape the query's series again, because samples from before the check began do not count", server.name)
		}
	}
	recent, ok := query.Within(time.Since(m.run.Since))
	if !ok {
		return inconclusive("waiting until the check has run for %s, because samples from before it began do not count", model.Duration(max(query.Lookback(), time.Second)))
	}
	result, err := server.query(ctx, recent)
	if err != nil {
		return inconclusive("%v", err)
	}
	if len(result) == 0 {
		return inconclusive("%s has no data for the query since the check began; check the metric's name and labels, and that a range covers at least two scrapes", server.name)
	}
	return judgeSeries(*m.run.Prometheus, result)
}

// judgeSeries judges a result that is not empty by its worst series. A series that is not a number
// keeps the others from passing, but not from failing.
func judgeSeries(check rollout.PrometheusCheck, result model.Vector) rollout.Measurement {
	var worst, notNumber *model.Sample
	for _, s := range result {
		switch value := float64(s.Value); {
		case s.Histogram != nil || math.IsNaN(value) || math.IsInf(value, 0):
			notNumber = s
		case worst == nil || marginTo(check, value) < marginTo(check, float64(worst.Value)):
			worst = s
		}
	}
	switch {
	case worst != nil && marginTo(check, float64(worst.Value)) < 0:
		m := sampleMeasurement(rollout.OutsideLimit, check, worst)
		if len(worst.Metric) > 0 {
			m.Message = "the worst series is " + worst.Metric.String()
		}
		return m
	case notNumber == nil:
		return sampleMeasurement(rollout.WithinLimit, check, worst)
	case notNumber.Histogram != nil:
		return inconclusive("the query gives a histogram%s; make it a number with a function such as histogram_quantile()", forSeries(notNumber))
	}
	return inconclusive("the query gives %s%s, as a division by zero does when there are no requests; send requests, or change the query", notNumber.Value, forSeries(notNumber))
}

func sampleMeasurement(verdict rollout.Verdict, check rollout.PrometheusCheck, s *model.Sample) rollout.Measurement {
	text := sampleText(check, float64(s.Value))
	return rollout.Measurement{Verdict: verdict, Value: text, Numbers: v1alpha1.CheckNumbers{Value: text}}
}

func forSeries(s *model.Sample) string {
	if len(s.Metric) == 0 {
		return ""
	}
	return " for " + s.Metric.String()
}

// marginTo returns how far a value is from the nearer of a check's limits. It is negative outside them.
func marginTo(check rollout.PrometheusCheck, value float64) float64 {
	margin := math.Inf(1)
	if check.Min != nil {
		margin = value - *check.Min
	}
	if check.Max != nil {
		margin = min(margin, *check.Max-value)
	}
	return margin
}

// sampleText rounds a value, unless that would move it to the other side of a limit.
func sampleText(check rollout.PrometheusCheck, value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64)
	if math.Abs(value) >= 1000 {
		rounded = math.Round(value)
	}
	if (marginTo(check, rounded) < 0) == (marginTo(check, value) < 0) {
		value = rounded
	}
	return model.SampleValue(value).String()
}
