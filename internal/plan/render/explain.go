package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// Problems turns an error from Prepare or Render into problems with the component that is written at path. Each problem
// points at the property that caused it, if that is known.
func Problems(err error, component string, path *field.Path) input.Problems {
	if unfetched, is := errors.AsType[*helm.FetchError](err); is {
		return slices.Clone(unfetched.Problems) // These already name their component and their path.
	}
	var inside input.Problems
	if !errors.As(err, &inside) {
		return input.Problems{input.ProblemAt(path, "component %q: %v", component, err)}
	}
	problems := slices.Clone(inside)
	for i, p := range inside {
		problems[i].Path = path.String() + "." + p.Path
		problems[i].Message = fmt.Sprintf("component %q: %s", component, p.Message)
	}
	return problems
}

// A rendererError is the useful part of an error from KubeVela's renderer.
type rendererError struct {
	text string
	// byAuthor is set if the text comes from the definition's own errs field.
	byAuthor bool
	// incomplete is set if some field was left without a concrete value.
	incomplete bool
}

var (
	preamble = regexp.MustCompile(`^(evaluate base template app=\S+ in namespace=\S+|evaluate template trait=(\S+) app=\S+|` +
		`validation failed for \S+ \S+|cannot generate manifests from \S+ \S+|` +
		`failed to compile \S+ \S+ after merge parameter and context|cue: marshal error):\s*`)
	heading    = regexp.MustCompile(`(?m)^(User Errors|Parameter errors|Template errors):$`)
	incomplete = regexp.MustCompile(`incomplete value|non-concrete value|required but not present`)
)

// parseRendererError is the only function that knows the wording of KubeVela's errors, which are plain text. They have
// a preamble that says where the error happened, and then sections of lines. Later sections repeat the first.
func parseRendererError(text string) rendererError {
	c, subject := rendererError{incomplete: incomplete.MatchString(text)}, ""
	for match := preamble.FindStringSubmatch(text); match != nil; match = preamble.FindStringSubmatch(text) {
		if text = text[len(match[0]):]; match[2] != "" {
			subject = "trait " + match[2] + ": "
		}
	}
	c.byAuthor = strings.HasPrefix(text, "User Errors:")
	if sections := heading.Split(text, -1); len(sections) > 1 && sections[0] == "" {
		text = sections[1]
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasSuffix(line, "in empty disjunction:") {
			lines = append(lines, line)
		}
	}
	c.text = subject + strings.Join(lines, "; ")
	return c
}
