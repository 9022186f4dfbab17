// Package promql parses the queries of checks, fills in their placeholders, and limits them to recent samples.
// It edits a query's text, so that the rest stays as the user wrote it. It does no I/O.
package promql

import (
	"errors"
	"fmt"

	"github.com/prometheus/prometheus/promql/parser"
)

// A Query is a PromQL query that a check can use.
type Query struct {
	text string
	expr parser.Expr
}

// Parse parses a query that has no placeholders. The query must give numbers, and must be about the present.
func Parse(text string) (*Query, error) {
	expr, err := parser.ParseExpr(text)
	if err != nil {
		return nil, syntaxError(err)
	}
	switch expr.Type() {
	case parser.ValueTypeScalar, parser.ValueTypeVector:
	case parser.ValueTypeMatrix:
		return nil, errors.New("the query gives a range vector, but a check needs one number for each series; put it in a function such as rate() or max_over_time()")
	default:
		return nil, errors.New("the query gives a string, but a check needs numbers; write a query that gives a scalar or an instant vector")
	}
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		if modifier := timeModifier(node); modifier != "" {
			err = fmt.Errorf("the query uses %s, but a check may only read samples from the new revision's turn; remove it", modifier)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Query{text: text, expr: expr}, nil
}

func syntaxError(err error) error {
	var all parser.ParseErrors
	if errors.As(err, &all) && len(all) > 0 {
		err = fmt.Errorf("%w (at %s of the query)", all[0].Err, all[0].PositionRange.StartPosInput(all[0].Query, 0))
	}
	return fmt.Errorf("the query is not valid PromQL: %w", err)
}

// timeModifier returns the modifier with which a node reads samples of another time, or "".
func timeModifier(node parser.Node) string {
	var offset, at bool
	switch n := node.(type) {
	case *parser.VectorSelector:
		offset, at = n.OriginalOffset != 0, n.Timestamp != nil || n.StartOrEnd != 0
	case *parser.SubqueryExpr:
		offset, at = n.OriginalOffset != 0, n.Timestamp != nil || n.StartOrEnd != 0
	}
	switch {
	case offset:
		return "offset"
	case at:
		return "@"
	}
	return ""
}

// withoutParens returns the expression inside any parentheses.
func withoutParens(expr parser.Expr) parser.Expr {
	if paren, ok := expr.(*parser.ParenExpr); ok {
		return withoutParens(paren.Expr)
	}
	return expr
}
