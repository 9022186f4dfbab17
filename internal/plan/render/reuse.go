package render

import (
	"reflect"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
)

// Reuse takes over the cached renderings of a component from an earlier revision, if this component is certain to
// render the same. So after an edit, only the components that it changes are rendered again.
func (c *Component) Reuse(earlier *Component) {
	if c.chart == nil && c.specHash == earlier.specHash && !c.usage.revision && reflect.DeepEqual(c.inputs(), earlier.inputs()) {
		c.rendered, c.validations = earlier.rendered, earlier.validations
	}
}

// inputs returns everything that rendering reads, except the cluster and the name of the revision.
func (c *Component) inputs() []any {
	app := &c.revision.Spec.Application
	inputs := []any{app.Namespace, app.Name, UserMetadata(app.Labels), withoutLastApplied(inheritedAnnotations(app.Annotations)), c.Spec, c.templates}
	traits := map[string]v1beta1.TraitDefinitionSpec{}
	own := c.ownRevision()
	for name, trait := range own.Spec.TraitDefinitions {
		traits[name] = trait.Spec
	}
	return append(inputs, c.visibleComponents(), traits)
}
