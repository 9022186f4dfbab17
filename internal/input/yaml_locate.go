package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Position is a line of a file.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// String returns file:line, which editors can jump to.
func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A FileProblem is a problem with its position in a file.
type FileProblem struct {
	Position
	Problem
}

// FileProblems is an error that prints one problem on each line.
type FileProblems []FileProblem

func (ps FileProblems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Position.String() + ": " + p.Problem.String()
	}
	return strings.Join(lines, "\n")
}

// OrNil returns the problems as an error, if there are any.
func (ps FileProblems) OrNil() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// Locate finds the line of each problem, and orders them by it.
func (d Document) Locate(problems Problems) FileProblems {
	var located FileProblems
	for _, p := range problems {
		// The message has only the parsed value, such as 1.1 for 1.10, so add what was written.
		if at := findField(d.root, "."+p.Path); strings.HasSuffix(p.Message, quoteHint) && at.value != nil {
			if read := parsedAs(at.value); read != "" {
				p.Message += fmt.Sprintf(": %s becomes %s", at.value.Value, read)
			}
		}
		located = append(located, FileProblem{d.Position(p.Path), p})
	}
	slices.SortStableFunc(located, func(a, b FileProblem) int { return cmp.Compare(a.Line, b.Line) })
	return located
}

// Position returns where the field at path is written. For a field that is
// missing, that is where its nearest parent is.
func (d Document) Position(path string) Position {
	if at, found := d.includedPosition(path); found {
		return at
	}
	return Position{File: d.file, Line: cmp.Or(findField(d.root, "."+path).line, d.root.Line)}
}

// A location is where a field is written, and its value.
type location struct {
	line  int
	value *yaml.Node
}

// findField follows a path such as ".spec.policies[1]" as far as it exists. It returns the zero location
// if the first element does not exist.
func findField(node *yaml.Node, path string) location {
	switch node = resolveAlias(node); node.Kind {
	case yaml.SequenceNode:
		for i, item := range node.Content {
			if rest, ok := strings.CutPrefix(path, fmt.Sprintf("[%d]", i)); ok {
				return cmp.Or(findField(item, rest), location{item.Line, resolveAlias(item)})
			}
		}
	case yaml.MappingNode:
		return findInMap(node, path)
	}
	return location{}
}

func findInMap(node *yaml.Node, path string) location {
	var merged []*yaml.Node
	found, longest := location{}, -1
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Tag == "!!merge" {
			merged = append(append(merged, value), value.Content...)
			continue
		}
		// Keys may contain dots, so the longest matching key wins.
		rest, ok := strings.CutPrefix(path, "."+key.Value)
		if ok && len(key.Value) > longest && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			found, longest = cmp.Or(findField(value, rest), location{key.Line, resolveAlias(value)}), len(key.Value)
		}
	}
	for _, source := range merged {
		found = cmp.Or(found, findField(source, path))
	}
	return found
}
