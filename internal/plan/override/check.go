package override

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// check returns the problems in an entry that can be found without a cluster.
func (e *entry) check(components []string) input.Problems {
	var problems input.Problems
	if e.ClusterSelector != nil {
		e.selector, problems = fleet.ParseSelector(e.ClusterSelector, e.path.Child("clusterSelector"))
	}
	if e.isFragment() && e.Name == "" {
		problems = append(problems, input.ProblemAt(e.path, "applies to no cluster; set clusterSetName or clusterSelector, or give it a name to extend it by"))
	}
	for i, name := range e.ExcludeComponents {
		problems = append(problems, checkComponent(name, components, e.path.Child("excludeComponents").Index(i))...)
	}
	for i, c := range e.ComponentOverrides {
		problems = append(problems, c.check(components, e.path.Child("componentOverrides").Index(i))...)
	}
	for i, m := range e.ManifestOverrides {
		at := e.path.Child("manifestOverrides").Index(i)
		if name := m.ResourceIdentifier.Component; name != "" && !m.Optional {
			problems = append(problems, checkComponent(name, components, at.Child("resourceIdentifier", "component"))...)
		}
		problems = append(problems, m.Override.check(at.Child("override"))...)

		syntaxOnly := substitution{anyLabel: true}
		syntaxOnly.manifestOverride(m, at)
		problems = append(problems, syntaxOnly.problems...)
	}
	return problems
}

func checkComponent(name string, components []string, at *field.Path) input.Problems {
	if slices.Contains(components, name) {
		return nil
	}
	return input.Problems{input.ProblemAt(at, "the Application has no component %q%s", name, input.Suggest(name, components))}
}

func (c Changes) check(path *field.Path) input.Problems {
	if c.ReplaceManifest == nil && c.MergePatch == nil && c.SpecOverride == nil && c.MetadataOverride == nil {
		return input.Problems{input.ProblemAt(path, "changes nothing; set replaceManifest, mergePatch, specOverride or metadataOverride")}
	}
	var problems input.Problems
	for i, operation := range c.SpecOverride {
		problems = append(problems, CheckOperation(operation, path.Child("specOverride").Index(i))...)
	}
	if m := c.MetadataOverride; m != nil {
		problems = append(problems, checkNotReserved(m.Labels, path.Child("metadataOverride", "labels"))...)
		problems = append(problems, checkNotReserved(m.Annotations, path.Child("metadataOverride", "annotations"))...)
	}
	return problems
}

func checkNotReserved(values map[string]*string, path *field.Path) input.Problems {
	var problems input.Problems
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if isReserved(key) {
			problems = append(problems, input.ProblemAt(path.Child(key), "%v", reservedError(key)))
		}
	}
	return problems
}
