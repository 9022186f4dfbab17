package render

import (
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"github.com/kubevela/workflow/pkg/cue/model"
	"github.com/oam-dev/kubevela/pkg/appfile"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate"
)

// Validate returns the problems in one of the component's rendered objects. Each object is validated once, however many
// clusters share it.
func (c *Component) Validate(rendered *unstructured.Unstructured, options validate.Options) []input.FieldError {
	last, has := c.validations[rendered]
	if !has || last.options != options {
		last = validation{options, validate.Check(rendered, options)}
		c.validations[rendered] = last
	}
	return last.problems
}

// A validation is the latest result of validating a rendered object.
type validation struct {
	options  validate.Options
	problems []input.FieldError
}

// checkMetadataTypes refuses labels and annotations that are not strings. It reads the output of the templates, because
// KubeVela silently drops all of an object's labels or annotations if one of them is not a string.
func (c *Component) checkMetadataTypes(parsed *appfile.Component) input.Problems {
	if parsed.Ctx == nil {
		return nil
	}
	workload, others := parsed.Ctx.Output()
	instances := []model.Instance{workload}
	for _, other := range others {
		instances = append(instances, other.Ins)
	}
	var problems input.Problems
	for _, instance := range instances {
		for _, name := range []string{"labels", "annotations"} {
			var values any
			data, err := instance.Value().LookupPath(cue.MakePath(cue.Str("metadata"), cue.Str(name))).MarshalJSON()
			if err != nil || kjson.Unmarshal(data, &values) != nil {
				continue
			}
			for _, problem := range (input.Validator{}).Check(values, reflect.TypeFor[map[string]string]()) {
				value, _ := problem.Path.In(values)
				steps := append(input.FieldPath{"metadata", name}, problem.Path...)
				at := c.SourceProperty(steps, value)
				if at == nil {
					at = input.FieldPath{"type"}
				}
				problems = append(problems, input.ProblemAt(at.From(nil), "%s: %s", steps, problem.Message))
			}
		}
	}
	return problems
}

// baseName returns a definition's name without its version.
func baseName(name string) string {
	base, _, _ := strings.Cut(name, "@")
	return base
}

// SourceProperty returns the path, from the component, of the property that a rendered field most likely came from. That
// property has the same key and value, and shares the longest end of the field's path. Source returns nil if there is
// no such property.
func (c *Component) SourceProperty(rendered input.FieldPath, value any) input.FieldPath {
	var best input.FieldPath
	longest := 0
	walkProperties(c.Spec, func(at input.FieldPath, written any) {
		shared := 0
		for shared < min(len(at), len(rendered)) && at[len(at)-1-shared] == rendered[len(rendered)-1-shared] {
			shared++
		}
		if shared > longest && reflect.DeepEqual(written, value) {
			best, longest = slices.Clone(at), shared
		}
	})
	return best
}
