package ui

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// A bar shows a summary in percent of its length. The failed clusters follow the complete ones.
type bar struct{ Complete, Failed float64 }

func progressBar(s v1alpha1.RolloutSummary) bar {
	total := float64(max(s.Total, 1))
	failed := round(100 * float64(s.Failed) / total)
	if s.Failed > 0 {
		failed = max(failed, 2) // One failure in a thousand must be visible too.
	}
	return bar{min(round(100*float64(s.Complete)/total), 100-failed), failed}
}

// The size of a plot, as in the viewBox in checks.html. The margins leave room for the marks and the limits' labels.
const (
	plotWidth, plotHeight = 300, 84
	margin, topMargin     = 8, 16
)

// A drawing is a plot in the coordinates of its SVG.
type drawing struct {
	Name string
	// Latest is the last value with its unit.
	Latest string
	// Line has the points of a polyline.
	Line          string
	Marks, Limits []mark
}

type mark struct {
	X, Y    float64
	Label   string
	Outside bool
}

// drawPlot scales a plot to span its values and its limits.
func drawPlot(p view.Plot) drawing {
	var values []float64
	for _, point := range p.Points {
		values = append(values, point.Value)
	}
	for _, limit := range []*float64{p.Min, p.Max} {
		if limit != nil {
			values = append(values, *limit)
		}
	}
	low, high := slices.Min(values), slices.Max(values)
	y := func(value float64) float64 { return scale(value, low, high, plotHeight-margin, topMargin) }

	d := drawing{Name: p.Name}
	if p.Max != nil {
		d.Limits = append(d.Limits, mark{Y: y(*p.Max), Label: "at most " + quantity(*p.Max, p.Unit)})
	}
	if p.Min != nil {
		d.Limits = append(d.Limits, mark{Y: y(*p.Min), Label: "at least " + quantity(*p.Min, p.Unit)})
	}
	var line []string
	for i, point := range p.Points {
		x := scale(float64(i), 0, float64(len(p.Points)-1), margin, plotWidth-margin)
		d.Latest = quantity(point.Value, p.Unit)
		d.Marks = append(d.Marks, mark{x, y(point.Value), d.Latest, point.Outside})
		line = append(line, fmt.Sprint(x, ",", y(point.Value)))
	}
	d.Line = strings.Join(line, " ")
	return d
}

// scale maps a value between low and high to a coordinate between from and to. If low equals high, that is the middle.
func scale(value, low, high, from, to float64) float64 {
	if low == high {
		return (from + to) / 2
	}
	return round(from + (value-low)/(high-low)*(to-from))
}

func round(x float64) float64 { return math.Round(x*10) / 10 }

// quantity returns a value with its unit. It does not round, because that could show a miss as equal to its limit.
func quantity(value float64, unit string) string {
	if unit != "" && unit != "%" {
		unit = " " + unit
	}
	return strconv.FormatFloat(value, 'f', -1, 64) + unit
}
