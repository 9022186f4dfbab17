package promql

import (
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/promql/parser/posrange"
)

// ScrapeInterval is how long a series is expected to go without a new sample. It is Prometheus's default.
const ScrapeInterval = time.Minute

// maxSampleAge keeps the ranges that Within adds cheap. Servers drop a series long before its last sample is this old.
const maxSampleAge = 15 * time.Minute

// Lookback is the query's longest range, with the subqueries around it. It is zero if the query has no range.
// The query has no result until a check has run for this long.
func (q *Query) Lookback() time.Duration {
	var longest time.Duration
	for _, s := range q.selectors() {
		switch {
		case s.window > 0:
			longest = max(longest, s.subqueries+s.window)
		case s.subqueries > 0:
			// The subquery's first step needs a sample too.
			longest = max(longest, s.subqueries+ScrapeInterval)
		}
	}
	return longest
}

// Within returns the query in a form that reads no sample older than age. It returns false if age is too short
// for that. An age, unlike a time, does not depend on the server's clock being right.
//
// Ranges keep their length, because a shorter one would change what the query's limits mean.
func (q *Query) Within(age time.Duration) (string, bool) {
	if age < max(q.Lookback(), time.Second) {
		return "", false
	}
	var edits []edit
	for _, s := range q.selectors() {
		if s.window == 0 {
			// Alone, last_over_time would bring back series that have ended.
			edits = append(edits, edit{s.at, fmt.Sprintf("(%s and %s)", q.text[s.at.Start:s.at.End], s.sampledWithin(age))})
		}
	}
	return edited(q.text, edits), true
}

// LeftOut returns a query that has a result if Within leaves out a series that has no new sample yet.
// A sum or a count would then be too low. It returns "" if Within cannot leave out any.
func (q *Query) LeftOut(age time.Duration) string {
	var counts []string
	for _, s := range q.selectors() {
		if s.window == 0 && s.subqueries == 0 {
			counts = append(counts, fmt.Sprintf("count(%s unless %s)", s.series, s.sampledWithin(age)))
		}
	}
	return strings.Join(counts, " or ")
}

// A selector is a part of a query that reads samples.
type selector struct {
	series *parser.VectorSelector
	// at includes a call of timestamp(), which gives a sample's own time only for a bare selector.
	at posrange.PositionRange
	// window is the selector's own range, and subqueries is the sum of the ranges around it.
	window, subqueries time.Duration
}

func (q *Query) selectors() []selector {
	var all []selector
	parser.Inspect(q.expr, func(node parser.Node, parents []parser.Node) error {
		series, ok := node.(*parser.VectorSelector)
		if !ok {
			return nil
		}
		s := selector{series: series, at: series.PosRange}
		for _, parent := range parents {
			switch p := parent.(type) {
			case *parser.MatrixSelector:
				s.window = p.Range
			case *parser.SubqueryExpr:
				s.subqueries += p.Range
			case *parser.Call:
				if p.Func.Name == "timestamp" && withoutParens(p.Args[0]) == series {
					s.at = p.PosRange
				}
			}
		}
		all = append(all, s)
		return nil
	})
	return all
}

// sampledWithin returns an expression for those of the selector's series that have a sample of at most the given age.
func (s selector) sampledWithin(age time.Duration) string {
	window := min(age-s.subqueries, maxSampleAge).Truncate(time.Millisecond)
	return fmt.Sprintf("last_over_time(%s[%s])", s.series, model.Duration(window))
}
