package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flotilla-oam/flotilla/internal/problem"
)

// A Position is a line of a file.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// String has the form that editors jump to.
func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Problem is a mistake on a known line.
type Problem struct {
	Position
	problem.Problem
}

// Problems is an error with one problem to a line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Position.String() + ": " + p.Problem.String()
	}
	return strings.Join(lines, "\n")
}

// OrNil returns the problems as an error, if there are any.
func (ps Problems) OrNil() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// Locate finds the line of each problem, and orders them by it.
func (d Document) Locate(problems problem.List) Problems {
	var located Problems
	for _, p := range problems {
		located = append(located, Problem{d.Position(p.Path), p})
	}
	slices.SortStableFunc(located, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return located
}

// Position returns where the field at path is written. For a field that is
// missing, that is where its nearest parent is.
func (d Document) Position(path string) Position {
	return Position{File: d.file, Line: cmp.Or(lineOf(d.root, "."+path), d.root.Line)}
}

// lineOf follows a path such as ".spec.policies[1]" as far as it leads. It
// returns 0 if not even the first step exists.
func lineOf(node *yaml.Node, path string) int {
	switch node.Kind {
	case yaml.AliasNode:
		return lineOf(node.Alias, path)
	case yaml.SequenceNode:
		for i, item := range node.Content {
			if rest, ok := strings.CutPrefix(path, fmt.Sprintf("[%d]", i)); ok {
				return cmp.Or(lineOf(item, rest), item.Line)
			}
		}
	case yaml.MappingNode:
		return lineInMap(node, path)
	}
	return 0
}

func lineInMap(node *yaml.Node, path string) int {
	var merged []*yaml.Node
	line, longest := 0, -1
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Tag == "!!merge" {
			merged = append(append(merged, value), value.Content...)
			continue
		}
		// Keys may hold dots, so the longest one that fits is the one meant.
		rest, ok := strings.CutPrefix(path, "."+key.Value)
		if ok && len(key.Value) > longest && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			line, longest = cmp.Or(lineOf(value, rest), key.Line), len(key.Value)
		}
	}
	for _, source := range merged {
		line = cmp.Or(line, lineOf(source, path))
	}
	return line
}
