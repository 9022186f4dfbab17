package definitions_test

import (
	"slices"
	"testing"

	"cuelang.org/go/cue/cuecontext"
	"github.com/oam-dev/kubevela/pkg/schema"
	"github.com/oam-dev/kubevela/pkg/utils/common"

	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// vela-core makes VelaUX's form from this schema, and marks a definition without one as not synced.
func TestKnativeServiceHasAnOpenAPISchema(t *testing.T) {
	template := sourcetest.Revision(t, "components: []").Spec.ComponentDefinitions["knative-service"].Spec.Schematic.CUE.Template
	data, err := common.GenOpenAPI(cuecontext.New().CompileString(template + schema.BaseTemplate))
	must(t, err)
	parameters, err := schema.ConvertOpenAPISchema2SwaggerObject(data)
	must(t, err)
	if port := parameters.Properties["port"].Value; port.Default != 8080.0 || !slices.Contains(parameters.Required, "image") {
		t.Errorf("port defaults to %v, and %v are required", port.Default, parameters.Required)
	}
}
