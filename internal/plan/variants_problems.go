package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// variantProblems turns an error from preparing or rendering a variant into problems that point at the override or
// component that caused them.
func (p *Planner) variantProblems(ctx context.Context, component *render.Component, target Target, variation override.Variation, err error) input.Problems {
	name := component.Spec.Name
	if _, unfetched := errors.AsType[*helm.FetchError](err); unfetched {
		return p.componentProblems(name, err)
	}
	inside, placed := errors.AsType[input.Problems](err)
	if !placed {
		inside = input.Problems{{Message: err.Error()}}
	}
	problems, own := slices.Clone(inside), p.problemsWithoutOverrides(ctx, target, component)
	for i, found := range inside {
		found.Message = fmt.Sprintf("component %q: %s", name, found.Message)
		problems[i] = p.relocate(found, name, variation, own)
	}
	return maskSecrets(problems, variation)
}

// relocateToOverrides makes problems that point at a component point at the
// componentOverrides that caused them, if any did.
func (p *Planner) relocateToOverrides(ctx context.Context, target Target, problems input.Problems) input.Problems {
	if len(problems) == 0 {
		return nil
	}
	own := sync.OnceValue(func() input.Problems { return p.problemsWithoutOverrides(ctx, target, p.prepared...) })
	for _, component := range p.prepared {
		name := component.Spec.Name
		if !target.overrides.Varies(name) || !p.isWritten(name) {
			continue
		}
		for i, found := range problems {
			if rest, inside := strings.CutPrefix(found.Path, p.componentPath(name).String()); inside {
				found.Path = strings.TrimPrefix(rest, ".")
				problems[i] = p.relocate(found, name, p.Variation(target, name), own())
			}
		}
	}
	return problems
}

// relocate takes a problem whose path is relative to a variant, and points it at where that field is written in the
// Application. own lists the problems that the component has without any override.
func (p *Planner) relocate(found input.Problem, component string, variation override.Variation, own input.Problems) input.Problem {
	origin, exact := variation.Locate(found.Path, p.componentPath(component))
	if i := slices.IndexFunc(own, func(other input.Problem) bool {
		return other.Message == found.Message && other.Object == found.Object
	}); i >= 0 && !exact {
		return own[i]
	}
	if origin.Policy == "" && !p.isWritten(component) {
		origin.Path = p.componentPath(component)
	}
	found.Path = origin.Path.String()
	return origin.Attribute(found)[0]
}

// problemsWithoutOverrides returns the problems that components have on a target when no override is applied. It
// skips charts, because rendering a chart may store the values that it generates.
func (p *Planner) problemsWithoutOverrides(ctx context.Context, target Target, components ...*render.Component) input.Problems {
	var problems input.Problems
	var parts []Part
	for _, component := range components {
		if component.IsChart() {
			continue
		}
		part, err := renderPart(ctx, &render.Variant{Component: component}, target, target.Namespaces[0], nil)
		if parts = append(parts, part); err != nil {
			problems = append(problems, p.componentProblems(component.Spec.Name, err)...)
		}
	}
	return append(problems, p.checkObjects(parts)...)
}

// isWritten reports whether a component is in spec.components. It is false for one
// that only KubeVela's override policy adds.
func (s *Step) isWritten(component string) bool {
	return slices.Contains(componentNames(s.app.Spec.Components), component)
}

func maskSecrets(problems input.Problems, variation override.Variation) input.Problems {
	for i := range problems {
		problems[i].Message = variation.Secrets().Mask(problems[i].Message)
	}
	return problems
}
