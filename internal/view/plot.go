package view

import (
	"math"
	"strconv"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Check is a check's state on one cluster, with its latest measurements.
type Check struct {
	v1alpha1.CheckStatus
	// Samples are oldest first.
	Samples []Sample
	// Plots has one for each number that the check measures.
	Plots []Plot
}

// A Sample is the verdict of one measurement.
type Sample struct {
	At     time.Time
	Failed bool
}

// A Plot is a series of numbers, with their limits.
type Plot struct {
	Name, Unit string
	// Min and Max are nil if there is no such limit.
	Min, Max *float64
	// Points are oldest first. There is at least one.
	Points []Point
}

// A Point is one measured number.
type Point struct {
	At    time.Time
	Value float64
	// Outside is true if the value is outside the plot's limits.
	Outside bool
}

var plotted = []struct {
	name, unit string
	number     func(v1alpha1.CheckNumbers) string
}{
	{"Value", "", func(n v1alpha1.CheckNumbers) string { return n.Value }},
	{"Success", "%", func(n v1alpha1.CheckNumbers) string { return n.SuccessPercent }},
	{"Latency p95", "ms", func(n v1alpha1.CheckNumbers) string { return n.LatencyP95Milliseconds }},
}

// CheckResults returns the cluster's checks, in the order of their policies.
func (p ClusterProgress) CheckResults() []Check {
	var checks []Check
	for _, status := range p.Checks {
		check := Check{CheckStatus: status}
		if series := status.Series; series != nil {
			check.Plots = plotsOf(series)
			for _, sample := range series.Samples {
				check.Samples = append(check.Samples, Sample{sample.At.Time, sample.Failed})
			}
		}
		checks = append(checks, check)
	}
	return checks
}

func plotsOf(series *v1alpha1.CheckSeries) []Plot {
	var plots []Plot
	for _, kind := range plotted {
		plot := Plot{Name: kind.name, Unit: kind.unit, Min: finite(kind.number(series.Min)), Max: finite(kind.number(series.Max))}
		for _, sample := range series.Samples {
			if value := finite(kind.number(sample.CheckNumbers)); value != nil {
				outside := plot.Min != nil && *value < *plot.Min || plot.Max != nil && *value > *plot.Max
				plot.Points = append(plot.Points, Point{sample.At.Time, *value, outside})
			}
		}
		if len(plot.Points) > 0 {
			plots = append(plots, plot)
		}
	}
	return plots
}

// finite returns nil for a text that is not a finite number.
func finite(text string) *float64 {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return &number
}
