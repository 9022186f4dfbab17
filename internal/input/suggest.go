package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the valid word that is closest to a misspelled word, or an empty string if none is close.
func Nearest(word string, valid []string) string {
	nearest, distance := "", max(2, len(word)/3)+1
	for _, candidate := range slices.Sorted(slices.Values(valid)) {
		if d := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil); d < distance {
			nearest, distance = candidate, d
		}
	}
	return nearest
}

// Suggest returns a suffix for a message about an unknown word. It suggests the nearest valid word, or
// else lists some valid words.
func Suggest(word string, valid []string) string {
	if nearest := Nearest(word, valid); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	const listed = 8
	switch valid = slices.Compact(slices.Sorted(slices.Values(valid))); {
	case len(valid) == 0:
		return ""
	case len(valid) > listed:
		return "; choose from " + AbbreviateList(valid)
	}
	return "; choose from " + strings.Join(valid, ", ")
}

// quoteHint ends a message about a number or boolean that should have been a string.
const quoteHint = "; put the value in quotes, or YAML does not read it as text"
