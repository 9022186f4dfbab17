package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// errorOnFirstLine matches a syntax error that has no line number. The YAML parser
// reports errors only as text, and leaves out the number if the line is the first.
var errorOnFirstLine = regexp.MustCompile(`^yaml: (found|did not find|could not find|mapping|block sequence) `)

// syntaxHints describe causes of syntax errors that are hard to see in an editor, or to tell from the parser's message.
var syntaxHints = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`(?m)^[ \t]*//`), "is a comment that neither JSON nor YAML has; remove it"},
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`(?m)(^ *|[:-])\x{a0}`), "has a no-break space; use an ordinary one"},
}

// ExplainSyntaxError adds to the YAML parser's error the line number, if that is missing, and a likely cause.
func ExplainSyntaxError(err error, text []byte) error {
	return errors.New(errorOnFirstLine.ReplaceAllString(err.Error(), "yaml: line 1: $1 ") + syntaxHint(text))
}

// syntaxHint returns a suffix for a syntax error that describes its likely cause, or an empty string.
func syntaxHint(text []byte) string {
	for _, h := range syntaxHints {
		if at := h.pattern.FindIndex(text); at != nil {
			return fmt.Sprintf("; note that line %d %s", 1+bytes.Count(text[:at[0]], []byte("\n")), h.hint)
		}
	}
	return ""
}
