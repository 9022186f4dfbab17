package promql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/promql/parser/posrange"
	"github.com/prometheus/prometheus/util/strutil"
)

// Fill replaces each match of placeholder with its value, and returns a query that Parse accepts.
// A placeholder must be inside a quoted string, and its value stays text there, also in a regular expression.
func Fill(text string, placeholder *regexp.Regexp, value func(written string) string) (string, error) {
	// The letters are as long as the placeholders, so the parser's positions hold for the text too.
	masked := placeholder.ReplaceAllStringFunc(text, func(written string) string { return strings.Repeat("x", len(written)) })
	literals, lexed := stringLiterals(masked)
	for _, span := range placeholder.FindAllStringIndex(text, -1) {
		start := posrange.Pos(span[0])
		i := slices.IndexFunc(literals, func(l literal) bool { return l.at.Start < start && start < l.at.End })
		switch {
		case i >= 0:
			literals[i].placeholders = append(literals[i].placeholders, posrange.PositionRange{Start: start, End: posrange.Pos(span[1])})
		case len(strings.TrimRight(masked[:start], "0123456789")) <= lexed: // Otherwise a syntax error comes first.
			return "", fmt.Errorf(`%s is outside a quoted string, where its value could change the query; use it as in {label="%[1]s"}`, text[span[0]:span[1]])
		}
	}
	query, err := Parse(masked)
	if err != nil {
		return "", err
	}
	patterns := labelReplacePatterns(query.expr)
	var edits []edit
	for _, l := range literals {
		if len(l.placeholders) == 0 {
			continue
		}
		if escape, found := patterns[l.at.Start]; found {
			l.escape = escape
		}
		filled, err := l.fill(text, value)
		if err != nil {
			return "", err
		}
		edits = append(edits, edit{l.at, filled})
	}
	text = edited(text, edits)
	if _, err := Parse(text); err != nil {
		return "", err
	}
	return text, nil
}

// A literal is a quoted string in a query.
type literal struct {
	at           posrange.PositionRange
	placeholders []posrange.PositionRange
	// escape takes from a value the special meaning that it would have in this string.
	escape func(string) string
}

// stringLiterals returns the strings before the first error, and how much of the text comes before that error.
func stringLiterals(text string) (literals []literal, lexed int) {
	lexer := parser.Lex(text)
	var item, previous parser.Item
	for ; ; previous = item {
		lexer.NextItem(&item)
		switch item.Typ {
		case parser.EOF:
			return literals, len(text)
		case parser.ERROR:
			return literals, int(item.Pos)
		case parser.COMMENT:
			item = previous
		case parser.STRING:
			l := literal{at: item.PositionRange(), escape: func(value string) string { return value }}
			if previous.Typ == parser.EQL_REGEX || previous.Typ == parser.NEQ_REGEX {
				l.escape = regexp.QuoteMeta
			}
			literals = append(literals, l)
		}
	}
}

// labelReplacePatterns returns how to escape a value in the two arguments of label_replace that are not plain text.
func labelReplacePatterns(expr parser.Expr) map[posrange.Pos]func(string) string {
	patterns := map[posrange.Pos]func(string) string{}
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		if call, ok := node.(*parser.Call); ok && call.Func.Name == "label_replace" {
			replacement, regex := withoutParens(call.Args[2]), withoutParens(call.Args[4])
			patterns[replacement.PositionRange().Start] = strings.NewReplacer("$", "$$").Replace
			patterns[regex.PositionRange().Start] = regexp.QuoteMeta
		}
		return nil
	})
	return patterns
}

// fill returns the literal, in double quotes, with the values of its placeholders.
func (l literal) fill(query string, value func(written string) string) (string, error) {
	quote := query[l.at.Start : l.at.Start+1]
	var out strings.Builder
	done := l.at.Start + 1
	closing := posrange.PositionRange{Start: l.at.End - 1, End: l.at.End - 1}
	for _, p := range append(l.placeholders, closing) {
		before, err := strutil.Unquote(quote + query[done:p.Start] + quote)
		if err != nil {
			return "", syntaxError(fmt.Errorf("%s: %w", query[l.at.Start:l.at.End], err))
		}
		out.WriteString(before)
		if p != closing {
			out.WriteString(l.escape(value(query[p.Start:p.End])))
		}
		done = p.End
	}
	return strconv.Quote(out.String()), nil
}
