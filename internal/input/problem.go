package input

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Problem is one error in a user's input. Only Path and Message are always set.
type Problem struct {
	// Path is the path from the root of the user's document to the field that has the problem.
	Path     string   `json:"path"`
	Policy   string   `json:"policy,omitempty"`
	Set      string   `json:"set,omitempty"`
	Clusters []string `json:"clusters,omitempty"`
	Object   string   `json:"object,omitempty"`
	Message  string   `json:"message"`
	// WrongString is the string that the field has in place of another type. It is not masked, so never show it.
	WrongString string `json:"-"`
}

// ProblemAt returns a problem with the field at path.
func ProblemAt(path *field.Path, format string, args ...any) Problem {
	return Problem{Path: path.String(), Message: fmt.Sprintf(format, args...)}
}

// String formats the problem as one line.
func (p Problem) String() string {
	var scope []string
	if p.Policy != "" {
		scope = append(scope, fmt.Sprintf("policy %q", p.Policy))
	}
	if p.Set != "" {
		scope = append(scope, fmt.Sprintf("set %q", p.Set))
	}
	switch len(p.Clusters) {
	case 0:
	case 1:
		scope = append(scope, "cluster "+p.Clusters[0])
	default:
		scope = append(scope, "clusters "+AbbreviateList(p.Clusters))
	}
	if p.Object != "" {
		scope = append(scope, p.Object)
	}
	text := fmt.Sprintf("%s (at %s)", p.Message, p.Path)
	if len(scope) == 0 {
		return text
	}
	return strings.Join(scope, ", ") + ": " + text
}

// Problems is a list of problems that can be returned as an error.
type Problems []Problem

// Error puts each problem on a line of its own.
func (l Problems) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// InPolicy sets the policy of every problem, and returns the list.
func (l Problems) InPolicy(name string) Problems {
	for i := range l {
		l[i].Policy = name
	}
	return l
}

// Grouped merges problems that differ only by cluster.
func (l Problems) Grouped() Problems {
	type identity struct{ path, policy, set, object, message string }
	var grouped Problems
	index := map[identity]int{}
	for _, p := range l {
		key := identity{p.Path, p.Policy, p.Set, p.Object, p.Message}
		if i, seen := index[key]; seen {
			grouped[i].Clusters = append(grouped[i].Clusters, p.Clusters...)
			continue
		}
		index[key] = len(grouped)
		p.Clusters = slices.Clone(p.Clusters)
		grouped = append(grouped, p)
	}
	for i := range grouped {
		slices.Sort(grouped[i].Clusters)
		grouped[i].Clusters = slices.Compact(grouped[i].Clusters)
	}
	return grouped
}

// AbbreviateList lists the first few names and counts the rest.
func AbbreviateList(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
