package previewenv

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// setImages records the images under test. It refuses any that no component would run.
func (d *derivation) setImages(images map[string]string, visits []plan.Visit) input.Problems {
	var running []string
	for _, v := range visits {
		running = append(running, slices.DeleteFunc(slices.Clone(v.Components), func(c string) bool { return slices.Contains(v.Excluded, c) })...)
	}
	var problems input.Problems
	for _, component := range slices.Sorted(maps.Keys(images)) {
		at := field.NewPath("images").Key(component)
		if _, err := name.ParseReference(images[component]); err != nil {
			problems = append(problems, input.ProblemAt(at, "%q is not an image; write one such as registry.example.com/shop:pr-7", images[component]))
		} else if !slices.Contains(running, component) {
			problems = append(problems, input.ProblemAt(at, "the preview has no component %q%s", component, input.Suggest(component, running)))
		} else if !d.hasImage(component) {
			problems = append(problems, input.ProblemAt(at, "component %q has no property image; set its image in the file", component))
		}
	}
	d.target.Images = images
	return problems
}

// hasImage is true for a component that only an override policy adds, whose properties the planner checks.
func (d *derivation) hasImage(component string) bool {
	i := indexOf(d.Spec.Components, component)
	if i < 0 {
		return true
	}
	var written struct{ Image string }
	return json.Unmarshal(kubevela.RawProperties(d.Spec.Components[i].Properties), &written) == nil && written.Image != ""
}

// imagePolicy adds a policy that sets the images of a visit's components, and returns its name. It returns "" if none
// has an image. Listed last, it wins over the set's own overrides.
func (d *derivation) imagePolicy(visit plan.Visit) string {
	entry := override.Entry{ClusterSelector: &metav1.LabelSelector{}}
	for _, component := range visit.Components {
		if image := d.target.Images[component]; image != "" {
			entry.ComponentOverrides = append(entry.ComponentOverrides, override.ComponentOverride{Component: component, Properties: map[string]any{"image": image}})
		}
	}
	if len(entry.ComponentOverrides) == 0 {
		return ""
	}
	return d.addPolicy("preview-images", plan.TypeOverride, override.Spec{ClusterSetOverrides: []override.Entry{entry}})
}
