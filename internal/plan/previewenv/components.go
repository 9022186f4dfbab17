package previewenv

import (
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/plan"
)

func typeOf(c common.ApplicationComponent) string {
	name, _, _ := strings.Cut(c.Type, "@")
	return name
}

// chooseComponents keeps the components that the visits deploy and that need nothing from the hub. It returns the
// visits with only those.
func (d *derivation) chooseComponents(visits []plan.Visit) []plan.Visit {
	var dropped []string
	for _, c := range d.original.Spec.Components {
		switch {
		case !slices.ContainsFunc(visits, func(v plan.Visit) bool { return slices.Contains(v.Components, c.Name) }):
		case typeOf(c) == velav1alpha1.RefObjectsComponentType:
			d.lacksObjects = true
			d.leaveOut("component %q, because a preview cannot read the hub's objects; its Secrets are those of the PreviewPolicy", c.Name)
		default:
			d.Spec.Components = append(d.Spec.Components, c)
			continue
		}
		dropped = append(dropped, c.Name)
	}
	isDropped := func(name string) bool { return slices.Contains(dropped, name) }
	for i := range d.Spec.Components {
		c := &d.Spec.Components[i]
		c.DependsOn = slices.DeleteFunc(slices.Clone(c.DependsOn), isDropped)
	}
	for i := range visits {
		visits[i].Components = slices.DeleteFunc(visits[i].Components, isDropped)
	}
	return slices.DeleteFunc(visits, func(v plan.Visit) bool { return len(v.Components) == 0 })
}

// isDropped reports whether a component of the original is not in the preview.
func (d *derivation) isDropped(name string) bool {
	return indexOf(d.original.Spec.Components, name) >= 0 && indexOf(d.Spec.Components, name) < 0
}

func indexOf(components []common.ApplicationComponent, name string) int {
	return slices.IndexFunc(components, func(c common.ApplicationComponent) bool { return c.Name == name })
}

func (d *derivation) pathOf(component string) *field.Path {
	return field.NewPath("spec", "components").Index(indexOf(d.original.Spec.Components, component))
}
