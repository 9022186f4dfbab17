package vclusterpreview

import (
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	openapi "k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/compositions"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// DefaultAllowedValues is the default of the addon's parameter allowedValues.
var DefaultAllowedValues = []string{
	"controlPlane.coredns.deployment.replicas",
	"controlPlane.coredns.deployment.resources",
	"controlPlane.statefulSet.persistence.volumeClaim.size",
	"controlPlane.statefulSet.persistence.volumeClaim.storageClass",
	"controlPlane.statefulSet.resources",
	"logging.encoding",
	"policies.limitRange",
	"policies.resourceQuota",
}

// builtInAddOns is the addon's catalogue. Placeholders are enough for the addon's parameters, which only
// affect where the charts come from and their values.
var builtInAddOns = sync.OnceValue(func() map[string]fleet.AddOn {
	addon := cuecontext.New().CompileString(compositions.Catalogue + `
		parameter: registry: "unused"
		context: metadata: version: "0.0.0"`)
	var addOns map[string]fleet.AddOn
	utilruntime.Must(addon.LookupPath(cue.ParsePath("catalogue")).Decode(&addOns))
	return addOns
})

// specSchema is the schema against which the API server validates a VClusterEnvironment's spec.
var specSchema = sync.OnceValue(func() openapi.Schema {
	var xrd struct {
		Spec struct {
			Versions []struct {
				Schema struct {
					OpenAPIV3Schema openapi.Schema `json:"openAPIV3Schema"`
				} `json:"schema"`
			} `json:"versions"`
		} `json:"spec"`
	}
	utilruntime.Must(yaml.Unmarshal(compositions.XRD, &xrd))
	return xrd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
})
