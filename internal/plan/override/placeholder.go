package override

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	opening = "${cluster."
	escape  = "$" + opening

	kindNumber = "number"
	kindBool   = "bool"

	quoted = `"(?:[^"\\]|\\.)*"`
)

var (
	// placeholderText matches the escape, and anything that looks like a placeholder,
	// valid or not. A default may contain a brace.
	placeholderText = regexp.MustCompile(regexp.QuoteMeta(escape) + `|` + regexp.QuoteMeta(opening) + `(?:\|\s*default\s*` + quoted + `|[^}])*}?`)
	// placeholderParts captures the label, the default and the type.
	placeholderParts = regexp.MustCompile(`^` + regexp.QuoteMeta(opening) + `(?:name|labels\.([^\s|}]+))\s*` +
		`(?:\|\s*default\s*(` + quoted + `)\s*)?(?:\|\s*(` + kindNumber + `|` + kindBool + `)\s*)?}$`)
	decimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)
)

// A placeholder is replaced by a cluster's name or by the value of one of its labels.
type placeholder struct {
	written string
	// label is empty in ${cluster.name}.
	label string
	// defaultValue is used if the cluster does not have the label.
	defaultValue *string
	// kind is kindNumber, kindBool, or empty for a string.
	kind string
}

func parsePlaceholder(written string) (placeholder, error) {
	if written == opening+"name}" {
		return placeholder{written: written}, nil
	}
	parts := placeholderParts.FindStringSubmatch(written)
	switch {
	case parts == nil && strings.Contains(written, "|") && strings.HasSuffix(written, "}"):
		return placeholder{}, fmt.Errorf(`%s is not a placeholder; after ${cluster.labels.KEY may come | default "TEXT", and then | number or | bool`, written)
	case parts == nil:
		return placeholder{}, fmt.Errorf("%s is not a placeholder; write ${cluster.name} or ${cluster.labels.KEY}, or %s for the text itself", quotablePrefix(written), escape)
	}
	p := placeholder{written: written, label: parts[1], kind: parts[3]}
	if parts[2] == "" {
		return p, nil
	}
	fallback, err := strconv.Unquote(parts[2])
	if err == nil {
		_, err = convert(fallback, p.kind)
	}
	if err != nil {
		return p, fmt.Errorf("%s: %w; correct the default", written, err)
	}
	p.defaultValue = &fallback
	return p, nil
}

var leadingWord = regexp.MustCompile(`^` + regexp.QuoteMeta(opening) + `[\w./-]*}?`)

// quotablePrefix returns the part of an invalid placeholder that a message may
// quote. The rest may be a Secret's value.
func quotablePrefix(written string) string { return leadingWord.FindString(written) }

// convert parses a label's value as the given kind. The value is never evaluated.
func convert(text, kind string) (any, error) {
	switch {
	case kind == "":
		return text, nil
	case kind == kindBool && (text == "true" || text == "false"):
		return text == "true", nil
	case kind == kindBool:
		return nil, fmt.Errorf("%q is neither true nor false", text)
	case !decimal.MatchString(text):
		return nil, fmt.Errorf("%q is not a number", text)
	}
	var number any
	var err error
	if strings.Contains(text, ".") {
		number, err = strconv.ParseFloat(text, 64)
	} else {
		number, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil {
		return nil, fmt.Errorf("%q is too large a number", text)
	}
	return number, nil
}

// firstPlaceholder returns the first part of a text that looks like a placeholder and is not escaped, or "".
func firstPlaceholder(text string) string {
	if !strings.Contains(text, opening) {
		return ""
	}
	all := placeholderText.FindAllString(text, -1)
	if i := slices.IndexFunc(all, func(match string) bool { return match != escape }); i >= 0 {
		return all[i]
	}
	return ""
}
